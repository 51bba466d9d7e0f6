import { once } from 'node:events';
import type { Socket } from 'node:net';
import { duplexPair } from 'node:stream';
import { Gate } from '../admit/gate.js';
import { Router } from '../dial/router.js';
import { HttpServer } from '../http/server.js';
import { serveProxyClient } from '../proxy/client.js';
import { answerInMemory } from './memory-server.js';

const HOST = 'rehearsal.invalid';
const REQUEST = [
  'POST /v1/messages?stream=true HTTP/1.1',
  `Host: ${HOST}`,
  'X-Api-Key: placeholder-key',
  'Accept-Encoding: gzip, br',
  'Connection: close',
  'Content-Length: 2',
  '',
  '{}',
].join('\r\n');
const REPLY =
  'HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\na\r\ndata: {}\n\n\r\n0\r\n\r\n';

/** Leads every request to a stream in memory. */
class MemoryRouter extends Router {
  override async dial(): Promise<{ socket: Socket }> {
    return { socket: answerInMemory(REPLY) };
  }
}

/**
 * Sends one request through a proxy of its own, all in memory, and returns the reply. Node compiles its own functions
 * at their first use, which makes a first request several times slower than the next. It leaves out TLS, whose
 * rehearsal takes more from a starting agent than it saves.
 */
export async function rehearseRequest(): Promise<string> {
  const policy = { allow: [{ rule: `POST ${HOST}/v1/*`, source: 'sbx' }], deny: [], exclude: [] };
  const secrets = [{ host: HOST, placeholder: 'placeholder-key', value: 'made-up-key', overHttp: true }];
  const gate = new Gate({ policy, secrets, budget: {} }, { lookup: async () => ['203.0.113.1'] });
  const services = { gate, router: new MemoryRouter(gate), http: async () => server };
  const server: HttpServer = new HttpServer(services);
  const [socket, accepted] = duplexPair();
  try {
    gate.sockets.adopt(accepted);
    const served = serveProxyClient(services, accepted);
    socket.write(`CONNECT ${HOST}:443 HTTP/1.1\r\n\r\n`);
    await once(socket, 'data');
    socket.write(REQUEST);
    const [reply] = await Promise.all([socket.toArray(), served]);
    return Buffer.concat(reply).toString();
  } finally {
    socket.destroy();
    await gate.close();
  }
}
