import type { RemoteInfo, Socket as UdpSocket } from 'node:dgram';
import type { AddressInfo, Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Namespaces } from '../lab/namespaces.js';

export interface Listener {
  address: string;
  /** The port chosen, when 0 was asked for. */
  port: number;
  /** Stops listening. Open connections stay open. */
  close(): void;
}

/** A string or bytes that it returns are sent back. */
export type DatagramHandler = (message: Buffer, sender: RemoteInfo, socket: UdpSocket) => unknown;

/** The sockets that this process holds in the lab's network. */
export class Sockets {
  readonly #namespaces: Namespaces;
  readonly #closers = new Set<() => void>();

  constructor(namespaces: Namespaces) {
    this.#namespaces = namespaces;
  }

  async listen(address: string, port: number, onSocket: (socket: Socket) => void): Promise<Listener> {
    const server = await this.#namespaces.open('listen', address, port);
    server.on('connection', (socket) => onSocket(this.#adopt(socket)));
    return { address, port: (server.address() as AddressInfo).port, close: this.#own(() => server.close()) };
  }

  async listenUdp(address: string, port: number, onMessage: DatagramHandler): Promise<Listener> {
    const socket = await this.#namespaces.open('bind', address, port);
    socket.on('message', (message, sender) => {
      const reply = onMessage(message, sender, socket);
      if (typeof reply === 'string' || reply instanceof Uint8Array) {
        socket.send(reply, sender.port, sender.address);
      }
    });
    return { address, port: socket.address().port, close: this.#own(() => socket.close()) };
  }

  async connect(address: string, port: number): Promise<Socket> {
    return this.#adopt(await this.#namespaces.open('connect', address, port));
  }

  async waitForPort(address: string, port: number): Promise<void> {
    for (const deadline = Date.now() + 30_000; ; await sleep(25)) {
      try {
        (await this.connect(address, port)).destroy();
        return;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'ECONNREFUSED' || Date.now() > deadline) throw error;
      }
    }
  }

  close(): void {
    for (const close of this.#closers) close();
  }

  #adopt(socket: Socket): Socket {
    const close = this.#own(() => socket.destroy());
    // Tests kill clients all the time; a reset is no reason to end the test process.
    socket.on('error', () => {});
    return socket.setNoDelay().once('close', close);
  }

  #own(release: () => void): () => void {
    const close = () => {
      if (this.#closers.delete(close)) release();
    };
    this.#closers.add(close);
    return close;
  }
}
