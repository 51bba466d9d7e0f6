import { toRange, type Range } from '#egress/rules/address.js';
import {
  ENDS_IN_IPV4,
  FORBIDDEN,
  GLOBAL_IPV6,
  NAT64,
  PRIVATE_IPV4,
  SIX_TO_FOUR,
  TEREDO,
} from '#egress/rules/guard.js';
import { IPV4, isIPv4, mergeSpans, spanOf, subtractSpans, type Span } from './spans.js';

/** The addresses that are refused even when listed. */
export function forbiddenSpans(): Span[] {
  const own = FORBIDDEN.map(spanOf);
  // Where the IPv4 address does not follow the prefix at once, no list can pick it out, so all is refused.
  const endingInIPv4 = ENDS_IN_IPV4.flatMap((range) =>
    range.shift === 32n ? carriedBy(range, own) : [spanOf(range)],
  );
  return mergeSpans([...own, ...throughGateways(own), ...endingInIPv4]);
}

/** The addresses that need an address rule or `--allow-private`. */
export function privateSpans(): Span[] {
  const own = PRIVATE_IPV4.map(spanOf);
  const notGlobal = subtractSpans([spanOf(toRange('::', 0))], [IPV4, spanOf(GLOBAL_IPV6), spanOf(NAT64)]);
  return mergeSpans([...own, ...throughGateways(own), ...notGlobal, spanOf(TEREDO)]);
}

const throughGateways = (spans: Span[]): Span[] =>
  [NAT64, SIX_TO_FOUR].flatMap((gateway) => carriedBy(gateway, spans));

/** The addresses of `range` whose next 32 bits are one of these IPv4 addresses. */
function carriedBy(range: Range, spans: Span[]): Span[] {
  const at = (ipv4: bigint): bigint => spanOf(range)[0] + ((ipv4 - IPV4[0]) << (range.shift - 32n));
  return spans.filter(isIPv4).map(([first, last]) => [at(first), at(last + 1n) - 1n]);
}
