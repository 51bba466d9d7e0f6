import type { Rule } from '#egress/rules/index.js';
import { groupBy } from '../../group-by.js';
import { formatSpan, isIPv4, mergeSpans, spansOfRule, type Span } from './spans.js';

/** A host pattern with the ports on which it counts. */
export type Match = Pick<Rule, 'host' | 'ports'>;

/** One ACL's definition, by the last part of its name. Each line gives one value. */
type Parts = Record<string, string[]>;

const linesOf = (name: string, values: string[]): string[] => values.map((value) => `acl ${name} ${value}`);

/** Squid orders a list that mixes the two families wrongly around 0.0.0.0 and ::, so each has its own. */
export function addressParts(type: string, spans: Span[]): Parts {
  const values = (some: Span[]): string[] => mergeSpans(some).map((span) => `${type} ${formatSpan(span)}`);
  return { ipv4: values(spans.filter(isIPv4)), ipv6: values(spans.filter((span) => !isIPv4(span))) };
}

/** Defines `name` as any of the parts, while all of `conditions` hold. */
export function anyOf(name: string, parts: Parts, conditions: string[] = [], prefix = name): string[] {
  return Object.entries(parts)
    .filter(([, values]) => values.length > 0)
    .flatMap(([part, values]) => [
      ...linesOf(`${prefix}_${part}`, values),
      `acl ${name} all-of ${[...conditions, `${prefix}_${part}`].join(' ')}`,
    ]);
}

/**
 * Defines `name` as the requests that these rules cover. It looks nothing up, unless `resolved` is set:
 * then an address rule also covers the names that lead there.
 */
export function rulesAcl(name: string, matches: Match[], { resolved = false } = {}): string[] {
  const byPorts = groupBy(matches, ({ ports }) => (ports === 'any' ? '1-65535' : ports.join(' ')));
  return [...byPorts].flatMap(([ports, group], index) => {
    const hosts = group.map(({ host }) => host);
    const prefix = `${name}${index + 1}`;
    const portAcl = `acl ${prefix}_ports port ${ports}`;
    if (hosts.some(({ kind }) => kind === 'any')) return [portAcl, `acl ${name} all-of ${prefix}_ports`];
    const names = (kind: 'name' | 'subdomains'): string[] => [
      ...new Set(hosts.flatMap((host) => (host.kind === kind ? [host.name] : []))),
    ];
    const spans = hosts.flatMap((host) => (host.kind === 'address' ? spansOfRule(host) : []));
    const parts = {
      // Without -n, an address passes when its reverse name is listed. After --, no name reads as an option.
      names: names('name').map((host) => `dstdomain -n ${host.startsWith('-') ? '-- ' : ''}${host}`),
      // To dstdomain, .example.com would cover the bare name too.
      subdomains: names('subdomains').map((host) => `dstdom_regex -n \\.${host.replaceAll('.', '\\.')}$`),
      ...addressParts(resolved ? 'dst' : 'dst -n', spans),
    };
    return [portAcl, ...anyOf(name, parts, [`${prefix}_ports`], prefix)];
  });
}
