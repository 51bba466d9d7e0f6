import type { RemoteInfo, Socket as DatagramSocket } from 'node:dgram';
import type { Duplex } from 'node:stream';
import { Gate, type Overrides } from './admit/gate.js';
import { UNKNOWN_TARGET } from './admit/outcome.js';
import { isShortOfDescriptors, SHORT_OF_DESCRIPTORS } from './descriptors.js';
import type { Listeners } from './listeners.js';
import type { Egress, EgressOptions } from './options.js';

/** Makes a filtering proxy that serves the sockets it is given. Throws a `RuleError` for a bad option. */
export function createEgress(options: EgressOptions): Egress {
  return assembleEgress(options, {});
}

export function assembleEgress(options: EgressOptions, overrides: Overrides): Egress {
  const gate = new Gate(options, overrides);
  // A run that never uses the network never loads the code that serves it.
  let loading: Promise<Listeners> | undefined;
  const loadListeners = () =>
    (loading ??= import('./listeners.js').then(({ createListeners }) => createListeners(gate)));

  const accept = (socket: Duplex, serve: (listeners: Listeners) => Promise<void>) => {
    if (!gate.sockets.adopt(socket)) return;
    if (isShortOfDescriptors()) {
      // Sending the client a reply would keep the descriptor in use.
      socket.destroy();
      gate.record(UNKNOWN_TARGET, { action: 'deny', reason: 'limit', detail: SHORT_OF_DESCRIPTORS });
      return;
    }
    loadListeners()
      .then(serve)
      .catch(() => socket.destroy());
  };
  const listen = (socket: DatagramSocket, kind: 'dnsDatagram' | 'datagram') => {
    if (!gate.sockets.adoptDatagrams(socket)) return;
    socket.on('message', (message: Buffer, sender: RemoteInfo) => {
      // A datagram that cannot be served is lost, as any datagram may be.
      loadListeners()
        .then((listeners) => listeners[kind](socket, message, sender))
        .catch(() => {});
    });
  };

  let closing: Promise<void> | undefined;
  return {
    acceptProxy: (socket) => accept(socket, (listeners) => listeners.proxy(socket)),
    acceptCaptured: (socket) => accept(socket, (listeners) => listeners.captured(socket)),
    acceptFor: (socket, host, port) => accept(socket, (listeners) => listeners.aimed(socket, host, port)),
    reportClosedPort: (address, port) => gate.reportClosedPort(address, port),
    acceptDns: (socket) => accept(socket, (listeners) => listeners.dnsStream(socket)),
    serveDns: (socket) => listen(socket, 'dnsDatagram'),
    serveDatagrams: (socket) => listen(socket, 'datagram'),
    warmUp(expected = {}) {
      if (!gate.interception.isNeeded) return;
      // The first connection meets any failure again, and reports it.
      loadListeners()
        .then((listeners) => listeners.warmUp(expected))
        .catch(() => {});
    },
    update: (policy) => gate.update(policy),
    authority: async () =>
      gate.interception.isNeeded ? (await gate.interception.authority()).pem : undefined,
    close: () => (closing ??= gate.close()),
  };
}
