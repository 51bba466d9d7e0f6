import { addressBits, formatIPv4 } from './address.js';

const NAME = /^[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*$/;
const IPV6 = /^(?:\[([0-9a-f:.]+)\]|([0-9a-f:.]+))$/i;
// The URL parser would strip, decode or stop at any other ASCII character.
const NAME_CHARACTERS = /^[\w.\u00a1-\uffff-]+$/;

/**
 * The one spelling of a host that is matched, logged and dialled: lower-case ASCII with no trailing
 * dot, dotted-decimal IPv4, or compressed IPv6 with no brackets. Undefined for anything else.
 */
export function canonicalHost(text: string): string | undefined {
  if (text.length > 1024) return undefined;
  if (text.includes(':')) return canonicalIPv6(text);
  if (!NAME_CHARACTERS.test(text)) return undefined;
  const host = urlHostname(text)?.replace(/\.$/, '');
  return host && host.length <= 253 && NAME.test(host) ? host : undefined;
}

/** Splits `host:port` or `[v6]:port`, and checks neither half. */
export function splitAuthority(text: string): { host: string; port?: string } {
  const match = /^(\[[^\]]*\]|[^/]*\/\d+|[^:]*):([^:]*)$/.exec(text);
  return match ? { host: match[1]!, port: match[2]! } : { host: text };
}

export function parsePort(text: string): number | undefined {
  const port = /^\d{1,5}$/.test(text) ? Number(text) : 0;
  return port >= 1 && port <= 65535 ? port : undefined;
}

/** Reads the `host:port` of a request. */
export function parseAuthority(
  text: string,
  defaultPort?: number,
): { host: string; port: number } | undefined {
  const parts = splitAuthority(text);
  const host = canonicalHost(parts.host);
  const port = parts.port === undefined ? defaultPort : parsePort(parts.port);
  return host && port ? { host, port } : undefined;
}

/** The reverse of `parseAuthority`. */
export function formatAuthority(host: string, port?: number, defaultPort?: number): string {
  const bracketed = host.includes(':') ? `[${host}]` : host;
  return port === defaultPort ? bracketed : `${bracketed}:${port}`;
}

function canonicalIPv6(text: string): string | undefined {
  const match = IPV6.exec(text);
  const host = match ? urlHostname(`[${match[1] ?? match[2]}]`)?.slice(1, -1) : undefined;
  if (!host) return undefined;
  // The kernel dials ::ffff:a.b.c.d over IPv4, so the IPv4 rules must see it.
  const bits = addressBits(host);
  return bits >> 32n === 0xffffn ? formatIPv4(bits) : host;
}

function urlHostname(host: string): string | undefined {
  try {
    return new URL(`http://${host}/`).hostname;
  } catch {
    return undefined;
  }
}
