import type { Duplex } from 'node:stream';
import { createServer, type TLSSocket } from 'node:tls';
import type { Gate } from '../admit/gate.js';
import { refusal } from '../admit/outcome.js';

/** Ends a client's TLS as `host`. A client that offers h2 falls back to HTTP/1.1. */
export async function terminateTls(gate: Gate, client: Duplex, host: string): Promise<TLSSocket | undefined> {
  if (!gate.interception.covers(host)) throw refusal('bad-request', 'TLS where plain HTTP was expected');
  const authority = await gate.interception.authority();
  if (client.destroyed) return undefined;
  const server = createServer({
    ...authority.issue(host),
    // Without a `ca`, Node parses all of its root certificates.
    ca: authority.pem,
    ALPNProtocols: ['http/1.1', 'http/1.0'],
    handshakeTimeout: gate.limits.handshakeTime,
  });
  return new Promise((resolve, reject) => {
    server.once('secureConnection', (secure) => {
      secure.on('error', () => secure.destroy());
      client.once('close', () => secure.destroy());
      resolve(secure);
    });
    server.once('tlsClientError', (error, secure) => {
      secure.destroy();
      reject(error);
    });
    server.emit('connection', client);
  });
}
