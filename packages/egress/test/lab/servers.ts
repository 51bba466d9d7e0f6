import { once } from 'node:events';
import * as http from 'node:http';
import * as https from 'node:https';
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import type { TestContext } from 'node:test';
import { Authority } from '../../src/certificates/authority.js';

/** Public to the guard, and local under scripts/isolate. Anywhere else, binding it fails. */
export const SERVER = '203.0.113.10';

export interface Seen {
  method: string;
  url: string;
  headers: http.IncomingHttpHeaders;
}

export const serverAuthority = new Authority(['*.test', SERVER]);

export async function listen(t: TestContext, server: Server, host = SERVER, port = 0): Promise<number> {
  const sockets = new Set<Socket>();
  server.prependListener('connection', (socket) => {
    sockets.add(socket);
    socket.on('error', () => {}).once('close', () => sockets.delete(socket));
  });
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

export function tcpServer(t: TestContext, serve: (socket: Socket) => void, host = SERVER): Promise<number> {
  return listen(t, createServer({ allowHalfOpen: true }, serve), host);
}

export function echoServer(t: TestContext, host = SERVER): Promise<number> {
  return tcpServer(t, (socket) => socket.pipe(socket), host);
}

/** An HTTP server that notes each request; with `name`, behind TLS. By default it answers "ok". */
export async function webServer(
  t: TestContext,
  options: { name?: string; serve?: http.RequestListener; host?: string; port?: number } = {},
) {
  const { name, serve = (request, response) => request.resume().on('end', () => response.end('ok')) } =
    options;
  const seen: Seen[] = [];
  const server = name
    ? https.createServer({ ...serverAuthority.issue(name), ca: serverAuthority.pem })
    : http.createServer();
  server.on('request', (request, response) => {
    seen.push({ method: request.method!, url: request.url!, headers: request.headers });
    serve(request, response);
  });
  return { server, seen, port: await listen(t, server, options.host, options.port) };
}
