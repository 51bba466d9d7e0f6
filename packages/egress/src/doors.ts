import type { RemoteInfo, Socket as DatagramSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Gate } from './admit/gate.js';
import { serveCaptured } from './capture/captured.js';
import { Router } from './dial/router.js';
import type { HttpServer } from './http/server.js';
import { serveProxyClient } from './proxy/client.js';

/** What the code behind every door shares. */
export interface Services {
  gate: Gate;
  router: Router;
  http(): Promise<HttpServer>;
}

export type Doors = ReturnType<typeof openDoors>;

/** The ways in. Each loads its own libraries when it is first used. */
export function openDoors(gate: Gate) {
  const services: Services = {
    gate,
    router: new Router(gate),
    http: once(async () => new (await import('./http/server.js')).HttpServer(services)),
  };
  const dns = once(() => import('./capture/dns.js'));
  const datagrams = once(async () => new (await import('./capture/datagrams.js')).DatagramRelay(services));
  return {
    proxy: (socket: Duplex) => serveProxyClient(services, socket),
    captured: (socket: Socket) => serveCaptured(services, socket),
    dnsStream: async (socket: Duplex) => (await dns()).serveDnsStream(gate, socket),
    dnsDatagram: async (socket: DatagramSocket, query: Buffer, sender: RemoteInfo) => {
      const answer = await (await dns()).answerQuery(gate, query);
      if (answer) socket.send(answer, sender.port, sender.address);
    },
    datagram: async (socket: DatagramSocket, message: Buffer, sender: RemoteInfo) =>
      (await datagrams()).forward(socket, message, sender),
  };
}

function once<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}
