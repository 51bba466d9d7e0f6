import { IncomingMessage } from 'node:http';
import { refusal } from '../admit/outcome.js';
import { parseAuthority } from '../rules/host.js';
import type { Target } from '../rules/target.js';
import { pairHeaders, valuesOf, type Header } from './headers.js';

/** A request head that has been checked to be unambiguous. */
export interface Head {
  target: Required<Target>;
  /** Whether the server is spoken to over TLS. */
  secure: boolean;
  query: string;
  headers: Header[];
  hasBody: boolean;
}

/** The server at the far end of a tunnel. */
export interface Origin {
  target: Target;
  secure: boolean;
}

/** Only WebSocket may take over a connection. After `Upgrade: h2c`, later requests would go unjudged. */
export class ClientRequest extends IncomingMessage {
  get upgrade(): boolean {
    const { upgrade = '', connection = '' } = this.headers;
    const isWebSocket =
      this.method === 'GET' && /^websocket$/i.test(upgrade) && /\bupgrade\b/i.test(connection);
    return isWebSocket || this.method === 'CONNECT';
  }

  set upgrade(_askedFor: boolean) {}
}

type RawHead = Pick<IncomingMessage, 'method' | 'url' | 'httpVersion' | 'rawHeaders'>;

/** Checks a head that came to the proxy itself or, with `origin`, through a tunnel. */
export function readHead({ method = '', url = '', httpVersion, rawHeaders }: RawHead, origin?: Origin): Head {
  const match = /^(?:(https?):\/\/([^/?#]*))?(\/[^?#]*)?(\?[^#]*)?$/i.exec(url);
  const [, scheme, authority, path = '/', query = ''] = match ?? [];
  const secure = origin?.secure ?? scheme?.toLowerCase() === 'https';
  const endpoint = origin?.target ?? parseAuthority(authority ?? '', secure ? 443 : 80);
  if (!match || !endpoint) throw refusal('bad-request', 'a proxy needs an absolute URL with a valid host');

  const headers = pairHeaders(rawHeaders);
  const hosts = valuesOf(headers, 'host');
  if (hosts.length > 1) throw refusal('bad-request', 'two Host headers');
  for (const named of origin ? [...hosts, ...(authority === undefined ? [] : [authority])] : []) {
    // Several clients leave the port out of Host.
    const other = parseAuthority(named, endpoint.port);
    if (other?.host === endpoint.host && other.port === endpoint.port) continue;
    throw refusal('name-mismatch', `Host ${other?.host ?? 'unreadable'}`);
  }
  const target = { protocol: 'tcp', host: endpoint.host, port: endpoint.port, method, path } as const;
  return { target, secure, query, headers, hasBody: hasBody(headers, httpVersion) };
}

/** Refuses every framing that two servers could read differently (RFC 9112, section 6.3). */
function hasBody(headers: Header[], version: string): boolean {
  const codings = valuesOf(headers, 'transfer-encoding');
  const lengths = valuesOf(headers, 'content-length');
  const isClear =
    codings.length + lengths.length <= 1 &&
    codings.every((coding) => version === '1.1' && /^chunked$/i.test(coding)) &&
    lengths.every((length) => /^\d{1,15}$/.test(length));
  if (!isClear || !/^1\.[01]$/.test(version)) throw refusal('bad-request', 'doubtful framing');
  return codings.length > 0 || Number(lengths[0]) > 0;
}
