// The public-looking addresses are from the documentation ranges of RFC 5737 and RFC 3849.
export const ownAddress = '192.0.2.1';
export const resolverAddress = '198.51.100.253';

/** Where a mock host may live. These are routed to loopback without being any interface's address. */
export const ipv4Ranges = [
  '203.0.113.0/24',
  '198.51.100.0/24',
  '198.18.0.0/15',
  '10.0.0.0/8',
  '100.64.0.0/10',
  '172.16.0.0/12',
  '192.168.0.0/16',
];
export const ipv6Ranges = ['2001:db8::/32', 'fd00::/16'];

/** The nth address given to a name. The low ones are left for tests that pick their own. */
export function publicAddress(index: number): string {
  const perRange = 150;
  const range = ['203.0.113', '198.51.100'][Math.floor(index / perRange)];
  if (!range) throw new Error('The lab has run out of addresses. Give one to lab.resolve(name, address).');
  return `${range}.${100 + (index % perRange)}`;
}
