import { createSocket, type RemoteInfo, type Socket } from 'node:dgram';
import { once } from 'node:events';
import { outcomeOf, refusal } from '../admit/outcome.js';
import { closeDatagrams } from '../admit/sockets.js';
import { isShortOfDescriptors, SHORT_OF_DESCRIPTORS } from '../descriptors.js';
import type { Route } from '../dial/router.js';
import type { Services } from '../services.js';
import { canonicalHost } from '../rules/host.js';
import type { Target } from '../rules/target.js';

const MAX_QUEUED = 64;

/** Relays datagrams, with one outer socket for each sender and target. */
export class DatagramRelay {
  readonly #services: Services;
  readonly #flows = new Map<string, (message: Buffer) => void>();

  constructor(services: Services) {
    this.#services = services;
  }

  async forward(inner: Socket, message: Buffer, sender: RemoteInfo): Promise<void> {
    const { gate, router } = this.#services;
    const { address, port } = inner.address();
    const key = `${address} ${port} ${sender.address} ${sender.port}`;
    const send = this.#flows.get(key);
    if (send) return send(message);

    const host = canonicalHost(address)!;
    const target: Target = { protocol: 'udp', host: gate.pool?.nameOf(host) ?? host, port };
    const queued = [message];
    try {
      const { datagramFlows } = gate.limits;
      if (this.#flows.size >= datagramFlows) throw refusal('limit', `${datagramFlows} UDP flows`);
      this.#flows.set(key, (next) => queued.length < MAX_QUEUED && queued.push(next));
      const route = await router.find(target);
      const opened = await this.#open(route, key, (reply) => sendUnlessBehind(inner, reply, sender));
      for (const early of queued) opened(early);
    } catch (error) {
      this.#flows.delete(key);
      gate.record(target, outcomeOf(error, 'connect-failed'));
    }
  }

  async #open(route: Route, key: string, reply: (message: Buffer) => void) {
    const { gate, router } = this.#services;
    const { target, addresses } = route;
    // Datagrams cannot race for an address, and IPv4 is the likelier to work.
    const address = addresses.find((candidate) => !candidate.includes(':')) ?? addresses[0]!;
    const outer = createSocket(address.includes(':') ? 'udp6' : 'udp4');
    const recheck = () => router.recheck({ target, addresses: [address] });
    const cut = () => {
      clearTimeout(idle);
      closeDatagrams(outer);
      this.#flows.delete(key);
      gate.endFlow(flow);
    };
    const flow = gate.beginFlow({ target, recheck, cut });
    const idle = setTimeout(cut, gate.limits.datagramIdleTime);
    try {
      if (!gate.sockets.adoptDatagrams(outer)) throw new Error('the proxy is closed');
      // A connected socket receives only from that address and port.
      outer.connect(target.port, address);
      await once(outer, 'connect');
      if (isShortOfDescriptors()) throw refusal('limit', SHORT_OF_DESCRIPTORS);
    } catch (error) {
      cut();
      throw error;
    }
    outer.on('message', (message) => {
      idle.refresh();
      flow.traffic.received += message.length;
      reply(message);
    });
    const send = (message: Buffer) => {
      idle.refresh();
      flow.traffic.sent += message.length;
      sendUnlessBehind(outer, message);
    };
    this.#flows.set(key, send);
    gate.recordConnected(flow, route.verdict, address);
    return send;
  }
}

function sendUnlessBehind(socket: Socket, message: Buffer, to?: RemoteInfo): void {
  try {
    if (socket.getSendQueueCount() >= MAX_QUEUED) return;
    if (to) socket.send(message, to.port, to.address);
    else socket.send(message);
  } catch {
    // The socket's owner has closed it.
  }
}
