import { parseRule, type NetworkPolicy, type RuleEntry } from '#egress/rules/index.js';
import { exactHost } from '#egress/rules/pattern.js';
import { addressParts, anyOf, rulesAcl, type Match } from './acls.js';
import { forbiddenSpans, privateSpans } from './guard.js';
import { spansOfRule, subtractSpans, type Span } from './spans.js';

/**
 * The access rules, in paragraphs and in the proxy's own order. Squid does not see inside TLS, so every host
 * is judged as sbx judges one under `--no-intercept`: a path rule counts for its whole host.
 */
export function accessRules({ allow, deny, exclude }: NetworkPolicy): string[][] {
  const [allowed, denied, excluded] = [granting(allow), blocking(deny), blocking(exclude)];
  if (allowed.length === 0) return [['# No rule allows anything.', 'http_access deny all']];
  const named = excluded.length > 0 ? allowed.filter(({ host }) => exactHost(host)) : [];
  const mayBePrivate = granting(allow.filter((entry) => entry.private));
  const unless = (name: string, matches: Match[]): string => (matches.length > 0 ? ` !${name}` : '');
  const refuse = (comment: string, acls: string[], condition: string): string[][] =>
    acls.length > 0 ? [[`# ${comment}`, ...acls, `http_access deny ${condition}`]] : [];
  const deniedAddresses = denied.filter(({ host }) => host.kind === 'address');

  return [
    ...refuse('Deny rules.', rulesAcl('denied', denied), 'denied'),
    ...refuse(
      'Exclusions, which yield only to a rule that names the host exactly.',
      [...rulesAcl('excluded', excluded), ...rulesAcl('named', named)],
      `excluded${unless('named', named)}`,
    ),
    ...refuse(
      'Allow rules. No name is looked up until it has passed.',
      rulesAcl('allowed', allowed),
      '!allowed',
    ),
    ...refuse(
      'Link-local, multicast and cloud metadata addresses, even when listed.',
      anyOf('forbidden', addressParts('dst', forbiddenSpans())),
      'forbidden',
    ),
    ...refuse(
      'Names that lead to a denied address.',
      rulesAcl('leads_to_denied', deniedAddresses, { resolved: true }),
      'leads_to_denied',
    ),
    ...refuse(
      'Loopback and private addresses, except those that a rule lists.',
      [...rulesAcl('may_be_private', mayBePrivate), ...privateAcl(allowed)],
      `${unless('may_be_private', mayBePrivate)} private`.trim(),
    ),
    ['http_access allow allowed', 'http_access deny all'],
  ];
}

const tcpRules = (entries: RuleEntry[]) =>
  entries.map(({ rule }) => parseRule(rule)).filter(({ protocol }) => protocol === 'tcp');

const granting = (entries: RuleEntry[]): Match[] => tcpRules(entries);

/** With no port, a rule that blocks covers the whole host, or the web's two ports if it has a path. */
const blocking = (entries: RuleEntry[]): Match[] =>
  tcpRules(entries).map(({ host, ports, portless, path }) => {
    if (!portless) return { host, ports };
    return { host, ports: path === undefined ? 'any' : [80, 443] };
  });

/**
 * `dst` matches when any address of a name does. An exception for a listed address would therefore admit the
 * name's other addresses too, so the listed ones are cut out of the private ranges, port by port.
 */
function privateAcl(allowed: Match[]): string[] {
  const all = privateSpans();
  const listed = allowed.flatMap(({ host, ports }) => {
    const spans = host.kind === 'address' ? spansOfRule(host) : [];
    return String(subtractSpans(all, spans)) === String(all) ? [] : [{ spans, ports }];
  });
  const leftOn = (port?: number): Span[] =>
    subtractSpans(
      all,
      listed
        .filter(({ ports }) => ports === 'any' || ports.includes(port ?? 0))
        .flatMap(({ spans }) => spans),
    );
  const ports = [...new Set(listed.flatMap((each) => (each.ports === 'any' ? [] : each.ports)))];
  const others = ports.map((port) => `!port${port}`);
  return [
    ...ports.flatMap((port) => [
      `acl port${port} port ${port}`,
      ...anyOf('private', addressParts('dst', leftOn(port)), [`port${port}`], `private${port}`),
    ]),
    ...anyOf('private', addressParts('dst', leftOn()), others),
    // Rules may list every private address, and Squid rejects an ACL that was never defined.
    ...(leftOn().length === 0 ? ['acl private all-of !all'] : []),
  ];
}
