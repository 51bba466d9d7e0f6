// Arithmetic on canonical addresses. IPv4 sits at ::ffff:0:0/96, so one comparison serves both families.

export interface Range {
  /** How many low bits may vary. */
  shift: bigint;
  network: bigint;
}

/** Whether a canonical host is an address. No canonical name ends in a numeric label. */
export function isAddress(host: string): boolean {
  return host.includes(':') || /\.\d+$/.test(host);
}

export function addressWidth(address: string): number {
  return address.includes(':') ? 128 : 32;
}

export function addressBits(address: string): bigint {
  if (!address.includes(':')) {
    let [bits, octet] = [0xffff, 0];
    // Every connection comes through here several times, so the text is not split.
    for (let index = 0; index < address.length; index++) {
      if (address[index] === '.') [bits, octet] = [bits * 256 + octet, 0];
      else octet = octet * 10 + address.charCodeAt(index) - 48;
    }
    return BigInt(bits * 256 + octet);
  }
  const [head = [], tail = []] = address.split('::').map((half) => (half ? half.split(':') : []));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return BigInt(`0x${groups.map((group) => group.padStart(4, '0')).join('')}`);
}

/** The low 32 bits in dotted decimal. */
export function formatIPv4(bits: bigint): string {
  return [24n, 16n, 8n, 0n].map((shift) => (bits >> shift) & 255n).join('.');
}

export function toRange(address: string, prefix = addressWidth(address)): Range {
  const shift = BigInt(addressWidth(address) - prefix);
  return { shift, network: addressBits(address) >> shift };
}

export function inRange(bits: bigint, { shift, network }: Range): boolean {
  return bits >> shift === network;
}
