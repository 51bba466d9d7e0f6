import type { Decision, Reason } from './decision.js';
import { printable } from './printable.js';
import { formatAuthority } from './host.js';

type Facts = Pick<Decision, 'host' | 'port' | 'reason'> & Partial<Decision>;

export interface Explanation {
  /** `example.com:443`, or `POST example.com/path` when the path decided. */
  target: string;
  /** One sentence. */
  why: string;
  fix?: { option: 'allow' | 'allow-private'; rule: string };
}

const NO_COMMON_PROTOCOL = 'ERR_SSL_NO_APPLICATION_PROTOCOL';

const SENTENCES: Record<Reason, (facts: Facts) => string> = {
  allowed: (facts) => `${theRule(facts)} allows it${parenthesize(facts.note)}`,
  'some-paths': (facts) => `Only listed paths are allowed, such as ${facts.rule}`,
  'not-listed': () => 'No rule allows it',
  'bare-name': ({ rule, host }) => `The rule ${rule ?? `*.${host}`} covers subdomains only`,
  'port-not-listed': ({ rule }) => `The rule ${rule ?? 'for this host'} does not cover this port`,
  'path-not-listed': () => 'This host is limited to listed methods and paths',
  denied: (facts) => `${theRule(facts)} denies it${parenthesize(facts.note)}`,
  excluded: (facts) => `${theRule(facts)} excludes it${parenthesize(facts.note)}`,
  'private-address': (facts) => `${theAddress(facts)} a private, loopback or local address`,
  'forbidden-address': (facts) =>
    `${theAddress(facts)} a link-local, multicast or cloud metadata address, which no rule can allow`,
  'name-mismatch': ({ detail }) =>
    `The client named another host inside the connection${parenthesize(detail)}`,
  'bad-path': () => 'The path has a dot segment, a doubled slash, a semicolon or an ambiguous encoding',
  'bad-request': ({ detail }) => `The request is malformed${parenthesize(detail)}`,
  limit: ({ detail }) => `A limit of the proxy was reached${parenthesize(detail)}`,
  'lookup-failed': ({ detail }) => `The name did not resolve${parenthesize(detail)}`,
  'connect-failed': ({ detail }) => `The connection failed${parenthesize(detail)}`,
  'handshake-failed': ({ detail, host }) =>
    detail === NO_COMMON_PROTOCOL
      ? `The client needs HTTP/2, and this host's TLS ends at the proxy, which speaks HTTP/1.1. Add --no-intercept ${host}; its key then goes inside`
      : `The client gave up on TLS, and may not trust the proxy's CA${parenthesize(detail)}`,
  'upstream-failed': ({ detail }) => `The request to the server failed${parenthesize(detail)}`,
};

const FIXED_BY_ALLOW: Reason[] = [
  'not-listed',
  'bare-name',
  'port-not-listed',
  'path-not-listed',
  'excluded',
];

/** Puts a decision into words, for a refusal, a report or a query. */
export function explain(facts: Facts): Explanation {
  const { host, port, reason } = facts;
  const scheme = facts.protocol === 'udp' ? 'udp://' : '';
  const hostRule = scheme + formatAuthority(host, port || 443, scheme ? undefined : 443);
  const request = isAboutPath(facts)
    ? printable(`${facts.method ?? 'GET'} ${hostRule}${facts.path}`, 600)
    : '';
  const endpoint = scheme + formatAuthority(host, port, 0);
  const explanation = { target: request || endpoint || 'a request', why: `${SENTENCES[reason](facts)}.` };

  if (reason === 'private-address') {
    return { ...explanation, fix: { option: 'allow-private', rule: hostRule } };
  }
  if (!FIXED_BY_ALLOW.includes(reason)) return explanation;
  return { ...explanation, fix: { option: 'allow', rule: request || hostRule } };
}

function isAboutPath({ path, reason, rule }: Facts): boolean {
  if (path === undefined) return false;
  return reason === 'path-not-listed' || reason === 'bad-path' || /[^/]\/(?!\d+(:|$)|\/)/.test(rule ?? '');
}

function theRule({ rule, source }: Facts): string {
  return rule ? `The rule ${rule}${source ? ` from ${source}` : ''}` : 'A rule';
}

function theAddress({ address, host }: Facts): string {
  return address && address !== host ? `It resolves to ${address},` : 'It is';
}

function parenthesize(text: string | undefined): string {
  return text ? ` (${text.replace(/\.$/, '')})` : '';
}
