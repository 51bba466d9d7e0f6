import type { RemoteInfo, Socket as DatagramSocket } from 'node:dgram';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Gate } from './admit/gate.js';
import { serveCaptured } from './capture/captured.js';
import { Router } from './dial/router.js';
import type { WarmUpOptions } from './options.js';
import { serveProxyClient } from './proxy/client.js';
import type { Services } from './services.js';

export type Listeners = ReturnType<typeof createListeners>;

/** A handler for each kind of socket. Each loads its own libraries when it is first used. */
export function createListeners(gate: Gate) {
  const services: Services = {
    gate,
    router: new Router(gate),
    http: loadOnce(async () => new (await import('./http/server.js')).HttpServer(services)),
  };
  const dns = loadOnce(() => import('./capture/dns.js'));
  const datagrams = loadOnce(
    async () => new (await import('./capture/datagrams.js')).DatagramRelay(services),
  );
  return {
    warmUp: async (options: WarmUpOptions) =>
      (await import('./warm-up/warm-up.js')).warmUp(services, options),
    proxy: (socket: Duplex) => serveProxyClient(services, socket),
    captured: (socket: Socket) => serveCaptured(services, socket, socket.localAddress, socket.localPort),
    aimed: (socket: Duplex, host: string, port: number) => serveCaptured(services, socket, host, port),
    dnsStream: async (socket: Duplex) => (await dns()).serveDnsStream(gate, socket),
    dnsDatagram: async (socket: DatagramSocket, query: Buffer, sender: RemoteInfo) => {
      const answer = await (await dns()).answerQuery(gate, query);
      if (answer) socket.send(answer, sender.port, sender.address);
    },
    datagram: async (socket: DatagramSocket, message: Buffer, sender: RemoteInfo) =>
      (await datagrams()).forward(socket, message, sender),
  };
}

function loadOnce<T>(load: () => Promise<T>): () => Promise<T> {
  let loaded: Promise<T> | undefined;
  return () => (loaded ??= load());
}
