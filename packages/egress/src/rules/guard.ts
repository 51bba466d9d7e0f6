import { addressBits, formatIPv4, inRange, toRange, type Range } from './address.js';

/** `private` needs an opt-in; `forbidden` is refused even when listed. */
type AddressClass = 'public' | 'private' | 'forbidden';

export const FORBIDDEN = ranges(
  '169.254.0.0/16', // link-local, with most clouds' metadata services
  'fe80::/10',
  '100.100.100.200/32', // metadata: Alibaba
  '168.63.129.16/32', // Azure
  '192.0.0.192/32', // Oracle
  'fd00:ec2::/32', // AWS
  'fd20:ce::254/128', // Google
  'fd00:c1::a9fe:a9fe/128', // Oracle
  '224.0.0.0/4', // multicast
  'ff00::/8',
  '255.255.255.255/32',
);

// The documentation ranges and 198.18.0.0/15, which VPN clients use, are left out on purpose.
export const PRIVATE_IPV4 = ranges(
  '0.0.0.0/8', // Linux dials 0.0.0.0 as loopback
  '10.0.0.0/8',
  '100.64.0.0/10',
  '127.0.0.0/8',
  '172.16.0.0/12',
  '192.0.0.0/24',
  '192.168.0.0/16',
  '240.0.0.0/4',
);
export const GLOBAL_IPV6 = toRange('2000::', 3);
export const TEREDO = toRange('2001::', 32);
export const SIX_TO_FOUR = toRange('2002::', 16);
export const NAT64 = toRange('64:ff9b::', 96);
export const ENDS_IN_IPV4 = ranges('::/96', '::ffff:0:0:0/96', '64:ff9b:1::/48');

/** Classifies a canonical address. */
export function classifyAddress(address: string): AddressClass {
  const bits = addressBits(address);
  const within = (range: Range) => inRange(bits, range);
  if (FORBIDDEN.some(within)) return 'forbidden';
  if (!address.includes(':')) return PRIVATE_IPV4.some(within) ? 'private' : 'public';

  // A gateway delivers these to the IPv4 address inside them.
  if (within(NAT64)) return classifyAddress(formatIPv4(bits));
  if (within(SIX_TO_FOUR)) return classifyAddress(formatIPv4(bits >> 80n));
  if (ENDS_IN_IPV4.some(within) && classifyAddress(formatIPv4(bits)) === 'forbidden') return 'forbidden';
  return within(GLOBAL_IPV6) && !within(TEREDO) ? 'public' : 'private';
}

function ranges(...cidrs: string[]): Range[] {
  return cidrs.map((cidr) => {
    const [address, prefix] = cidr.split('/');
    return toRange(address!, Number(prefix));
  });
}
