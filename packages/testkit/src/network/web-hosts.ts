import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { createSecureServer } from 'node:http2';
import type { Server } from 'node:net';
import type { Duplex } from 'node:stream';
import { createSecureContext, type SecureContext } from 'node:tls';
import type { Authority } from './certificates.js';
import { bodyArrival, record, requestedHost, type ServedRequest } from './recording.js';
import type { Sockets } from './sockets.js';

/** HTTP/2 requests arrive through Node's compatibility objects, which have the same methods. */
export type RequestHandler = (request: IncomingMessage, response: ServerResponse) => unknown;

export interface ServeOptions {
  /** Default: 443. */
  port?: number;
  /** Default: on for port 443. */
  tls?: boolean;
  /** Takes over an HTTP/1.1 upgrade. Without it, the request goes to the ordinary handler. */
  upgrade?: (request: IncomingMessage, socket: Duplex, head: Buffer) => void;
}

interface Site {
  handler: RequestHandler;
  upgrade: ServeOptions['upgrade'];
  identity: { key: string; cert: string } | undefined;
}

/** One address and port. A name that it does not know gets its first site. */
interface Endpoint {
  server: Server;
  sites: Map<string, Site>;
  listening: Promise<unknown>;
}

export class WebHosts {
  readonly requests: ServedRequest[] = [];
  readonly #endpoints = new Map<string, Endpoint>();
  readonly #sockets: Sockets;
  readonly #authority: Authority;

  constructor(sockets: Sockets, authority: Authority) {
    this.#sockets = sockets;
    this.#authority = authority;
  }

  async serve(
    host: string,
    address: string,
    handler: RequestHandler = greet,
    { port = 443, tls = port === 443, upgrade }: ServeOptions = {},
  ): Promise<void> {
    const site = { handler, upgrade, identity: tls ? await this.#authority.issue(host) : undefined };
    const key = `${address} ${port} ${tls}`;
    const endpoint = this.#endpoints.get(key) ?? this.#open(address, port, site);
    this.#endpoints.set(key, endpoint);
    endpoint.sites.set(host.toLowerCase(), site);
    // Merely listening for upgrades diverts them, Java's offer of h2c included.
    if (upgrade && endpoint.server.listenerCount('upgrade') === 0) this.#acceptUpgrades(endpoint);
    await endpoint.listening;
  }

  #open(address: string, port: number, { identity }: Site): Endpoint {
    const sites = new Map<string, Site>();
    const SNICallback = (name: string, use: (error: null, context?: SecureContext) => void) => {
      // Node 24 forgets ALPN, and with it HTTP/2, when the context changes, so the first name keeps the server's.
      const isFirst = siteFor(sites, name) === siteFor(sites, '');
      use(null, isFirst ? undefined : createSecureContext(siteFor(sites, name).identity));
    };
    const server: Server = identity
      ? createSecureServer({ ...identity, allowHTTP1: true, SNICallback })
      : createServer();
    server.on('request', async (request: IncomingMessage, response: ServerResponse) => {
      this.requests.push(record(request));
      // curl 7.88 hangs when an HTTP/2 reply ends before it has sent its body.
      if (request.httpVersionMajor === 2 && request.headers['content-length']) await bodyArrival(request);
      siteFor(sites, requestedHost(request)).handler(request, response);
    });
    const listening = this.#sockets.listen(address, port, (socket) => server.emit('connection', socket));
    return { server, sites, listening };
  }

  #acceptUpgrades({ server, sites }: Endpoint): void {
    server.on('upgrade', (request: IncomingMessage, socket: Duplex, head: Buffer) => {
      this.requests.push(record(request));
      socket.on('error', () => {});
      const { upgrade } = siteFor(sites, requestedHost(request));
      if (upgrade) upgrade(request, socket, head);
      else socket.end('HTTP/1.1 426 Upgrade Required\r\nContent-Length: 0\r\n\r\n');
    });
  }
}

function siteFor(sites: Map<string, Site>, name: string): Site {
  return sites.get(name.toLowerCase()) ?? sites.values().next().value!;
}

function greet(request: IncomingMessage, response: ServerResponse): void {
  request.resume().once('end', () => response.end(`hello from ${requestedHost(request)}`));
}
