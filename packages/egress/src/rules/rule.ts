import { invalid } from './error.js';
import { parsePort, splitAuthority } from './host.js';
import { decodeCanonicalPath } from './path.js';
import { exactHost, formatHostPattern, parseHostPattern, type HostPattern } from './pattern.js';
import { splitPieces, type Pieces, type Protocol } from './syntax.js';

export interface Rule {
  /** The canonical spelling, which parses back to this rule. */
  text: string;
  protocol: Protocol;
  host: HostPattern;
  ports: number[] | 'any';
  /** No port was written. As a deny rule or an exclusion, the rule then covers every port. */
  portless: boolean;
  methods?: string[];
  /** A glob in which `*` matches any run of characters, slashes too. */
  path?: string;
}

/** Reads a network rule, or throws a `RuleError`. */
export function parseRule(text: string): Rule {
  const pieces = splitPieces('rule', text);
  const authority = splitAuthority(pieces.authority);
  const host = parseHostPattern(authority.host, text);
  const portless = authority.port === undefined && pieces.defaultPort === 443;
  const defaults = host.kind === 'any' && !pieces.scheme ? [80, 443] : [443];
  const ports = portless ? defaults : parsePorts(authority.port ?? pieces.defaultPort?.toString(), text);
  const path = parsePath(pieces, host, text);
  const { protocol, methods } = pieces;

  const location = formatHostPattern(host) + (portless ? '' : `:${ports === 'any' ? '*' : ports.join(',')}`);
  const rule: Rule = { text: location, protocol, host, ports, portless };
  if (protocol === 'udp') return { ...rule, text: `udp://${location}` };
  if (host.kind === 'any' && portless && pieces.scheme) return parseRule('*:443');
  if (path === undefined) return rule;
  // A path that starts with a number would read back as a prefix length.
  if (host.kind === 'address' && portless && /^\/\d/.test(path)) {
    return parseRule(`${methods?.join(',') ?? ''} ${location}:443${path}`);
  }
  if (!methods) return { ...rule, text: location + path, path };
  return { ...rule, text: `${methods.join(',')} ${location}${path}`, methods, path };
}

function parsePorts(list: string | undefined, text: string): Rule['ports'] {
  if (list === undefined) throw invalid('rule', text, 'add a port, as in udp://time.example.com:123');
  if (list === '*') return 'any';
  const ports = list.split(',').map(parsePort);
  if (!ports.every((port) => port !== undefined)) {
    throw invalid('rule', text, 'write a port from 1 to 65535, or * for any port');
  }
  return [...new Set(ports)].sort((a, b) => a - b);
}

function parsePath({ methods, scheme, protocol, rest }: Pieces, host: HostPattern, text: string) {
  if (protocol === 'udp' && (methods || rest.length > 1)) {
    throw invalid('rule', text, 'datagrams have no method or path; write udp://host:port');
  }
  // A pasted URL stands for its host.
  if (!methods && (scheme || rest === '' || rest === '/')) return undefined;
  if (host.kind !== 'subdomains' && !exactHost(host)) {
    throw invalid(
      'rule',
      text,
      'a method or path needs a host name or one address, as in "GET example.com/*"',
    );
  }
  if (/[?#]/.test(rest)) {
    throw invalid('rule', text, 'queries are not matched; remove all from the ? or # on');
  }
  const path = rest || '/*';
  if (decodeCanonicalPath(path) === undefined) {
    throw invalid('rule', text, 'write the path with no "..", "//", ";" or encoded separator');
  }
  return path;
}
