import { addressBits, addressWidth, formatIPv4, isAddress, toRange } from './address.js';
import { invalid } from './error.js';
import { canonicalHost, formatAuthority } from './host.js';

export type HostPattern =
  | { kind: 'any' }
  | { kind: 'name'; name: string }
  | { kind: 'subdomains'; name: string }
  /** A single address has the full prefix, 32 or 128. */
  | { kind: 'address'; address: string; prefix: number };

/** Reads the host part of `rule`. */
export function parseHostPattern(text: string, rule: string): HostPattern {
  if (text === '*') return { kind: 'any' };
  const [wildcard = ''] = /^\*?\./.exec(text) ?? [];
  const [hostText = '', prefixText] = text.slice(wildcard.length).split('/');
  const host = canonicalHost(hostText);
  if (!host) throw invalid('rule', rule, hostAdvice(hostText));
  if (!isAddress(host)) return { kind: wildcard ? 'subdomains' : 'name', name: host };
  if (wildcard) {
    throw invalid('rule', rule, 'an address has no subdomains; write a range such as 203.0.113.0/24');
  }
  if (/^\d{1,5}$/.test(hostText)) {
    throw invalid('rule', rule, `a port needs a host, as in example.com:${hostText}`);
  }

  const width = addressWidth(host);
  const prefix = Number(prefixText ?? width);
  if (!(prefix <= width)) throw invalid('rule', rule, `write a prefix length from 0 to ${width}`);
  const { network, shift } = toRange(host, prefix);
  const first = network << shift;
  return { kind: 'address', address: first === addressBits(host) ? host : formatBits(first, width), prefix };
}

export function formatHostPattern(pattern: HostPattern): string {
  switch (pattern.kind) {
    case 'any':
      return '*';
    case 'name':
      return pattern.name;
    case 'subdomains':
      return `*.${pattern.name}`;
    case 'address':
      return formatAuthority(pattern.address) + (exactHost(pattern) ? '' : `/${pattern.prefix}`);
  }
}

/** The host, if the pattern names exactly one. */
export function exactHost(pattern: HostPattern): string | undefined {
  if (pattern.kind === 'name') return pattern.name;
  const single = pattern.kind === 'address' && pattern.prefix === addressWidth(pattern.address);
  return single ? pattern.address : undefined;
}

function formatBits(bits: bigint, width: number): string {
  if (width === 32) return formatIPv4(bits);
  return canonicalHost(bits.toString(16).padStart(32, '0').match(/.{4}/g)!.join(':'))!;
}

function hostAdvice(text: string): string {
  if (text.includes('*')) return 'a wildcard comes first and stands for whole labels, as in *.example.com';
  if (text.includes(',')) return 'write one host in each rule';
  if (text.includes('@')) return 'leave out the user name, as in example.com:22';
  return 'write a host such as api.example.com, *.example.com:8080 or [2001:db8::1]:443';
}
