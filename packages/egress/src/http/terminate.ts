import type { Duplex } from 'node:stream';
import { createServer, type Server, type TLSSocket } from 'node:tls';
import type { Gate } from '../admit/gate.js';
import { refusal } from '../admit/outcome.js';

const MAX_SPARE_SERVERS = 64;

/**
 * Ends clients' TLS. A server costs more to make than a handshake, so it is used again for the same host.
 * It does one handshake at a time, because its events do not name the connection that it was given.
 */
export class TlsTerminator {
  readonly #gate: Gate;
  /** The newest comes first. */
  readonly #spare: { host: string; server: Server }[] = [];

  constructor(gate: Gate) {
    this.#gate = gate;
  }

  /** Answers as `host`. A client that offers h2 falls back to HTTP/1.1. */
  async terminate(client: Duplex, host: string): Promise<TLSSocket | undefined> {
    if (!this.#gate.interception.covers(host)) {
      throw refusal('bad-request', 'TLS where plain HTTP was expected');
    }
    const server = await this.#take(host);
    if (client.destroyed) return undefined;
    return new Promise((resolve, reject) => {
      const fail = (error: Error, secure: TLSSocket) => {
        secure.destroy();
        reject(error);
      };
      server.once('tlsClientError', fail).once('secureConnection', (secure) => {
        secure.on('error', () => secure.destroy());
        client.once('close', () => secure.destroy());
        this.#keep(host, server.off('tlsClientError', fail));
        resolve(secure);
      });
      server.emit('connection', client);
    });
  }

  /** Makes two servers, since an agent often opens two connections at once. */
  async warmUp(host: string): Promise<void> {
    for (const server of await Promise.all([this.#take(host), this.#take(host)])) this.#keep(host, server);
  }

  async #take(host: string): Promise<Server> {
    const authority = await this.#gate.interception.authority();
    const index = this.#spare.findIndex((spare) => spare.host === host);
    if (index >= 0) return this.#spare.splice(index, 1)[0]!.server;
    return createServer({
      ...authority.issue(host),
      // With any other `ca`, or none, Node parses all of its root certificates.
      ca: [],
      ALPNProtocols: ['http/1.1', 'http/1.0'],
      handshakeTimeout: this.#gate.limits.handshakeTime,
    });
  }

  #keep(host: string, server: Server): void {
    if (this.#spare.unshift({ host, server }) > MAX_SPARE_SERVERS) this.#spare.pop();
  }
}
