import { invalid } from './error.js';
import { parseAuthority } from './host.js';
import { splitPieces, type Protocol } from './syntax.js';

/** Where a connection goes. With a method and a path, it is one HTTP request. */
export interface Target {
  protocol: Protocol;
  host: string;
  port: number;
  method?: string;
  /** Without the query. */
  path?: string;
}

/** Reads `host`, `host:port`, a URL or `METHOD url`. A path with no method stands for a GET. */
export function parseTarget(text: string): Target {
  const { protocol, methods, authority, defaultPort, rest } = splitPieces('target', text);
  const endpoint = parseAuthority(authority, defaultPort);
  if (!endpoint) throw invalid('target', text, 'write a host, host:port, a URL or udp://host:port');
  if (methods && methods.length > 1) throw invalid('target', text, 'write one method');
  const path = rest.replace(/[?#].*/s, '') || '/';
  if (protocol === 'udp' || (!methods && path === '/')) return { protocol, ...endpoint };
  return { protocol, ...endpoint, method: methods?.[0] ?? 'GET', path };
}
