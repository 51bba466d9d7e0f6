import { formatIPv4, toRange, type Range } from '#egress/rules/address.js';
import { canonicalHost } from '#egress/rules/host.js';

/** Consecutive addresses, both ends included. IPv4 sits at ::ffff:0:0/96, as it does in Squid. */
export type Span = readonly [first: bigint, last: bigint];

export const spanOf = ({ network, shift }: Range): Span => [network << shift, ((network + 1n) << shift) - 1n];

export const IPV4 = spanOf(toRange('0.0.0.0', 0));

/** The addresses of a rule. An IPv6 range such as ::/0 does not cover IPv4. */
export function spansOfRule({ address, prefix }: { address: string; prefix: number }): Span[] {
  const span = spanOf(toRange(address, prefix));
  return address.includes(':') ? subtractSpans([span], [IPV4]) : [span];
}

/** Sorted and with no overlap. Squid drops one of two entries that overlap. */
export function mergeSpans(spans: Span[]): Span[] {
  const result: Span[] = [];
  for (const [first, last] of spans.toSorted(([a], [b]) => Number(a - b))) {
    const before = result.at(-1);
    if (!before || first > before[1]) result.push([first, last]);
    else if (last > before[1]) result[result.length - 1] = [before[0], last];
  }
  return result;
}

export function subtractSpans(spans: Span[], holes: Span[]): Span[] {
  const cut = (rest: Span[], [from, to]: Span): Span[] =>
    rest.flatMap(([first, last]): Span[] => {
      if (to < first || from > last) return [[first, last]];
      const sides: Span[] = [
        [first, from - 1n],
        [to + 1n, last],
      ];
      return sides.filter(([start, end]) => start <= end);
    });
  return holes.reduce(cut, mergeSpans(spans));
}

export const isIPv4 = ([first]: Span): boolean => first >= IPV4[0] && first <= IPV4[1];

/** A span as Squid reads it: a network where it is one, else first-last. */
export function formatSpan(span: Span): string {
  const [first, last] = span;
  // Squid takes 0.0.0.0/0 for both families.
  if (first === IPV4[0] && last === IPV4[1]) return '0.0.0.0/1 128.0.0.0/1';
  const format = isIPv4(span) ? formatIPv4 : formatIPv6;
  const size = last - first + 1n;
  if ((size & (size - 1n)) !== 0n || first % size !== 0n) return `${format(first)}-${format(last)}`;
  return `${format(first)}/${(isIPv4(span) ? 33 : 129) - size.toString(2).length}`;
}

const formatIPv6 = (bits: bigint): string =>
  canonicalHost(bits.toString(16).padStart(32, '0').match(/.{4}/g)!.join(':'))!;
