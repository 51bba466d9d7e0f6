import type { Socket as DatagramSocket } from 'node:dgram';
import type { Duplex } from 'node:stream';

// Connections over the limit get a refusal. Beyond this many at once, they are closed without one.
const REFUSALS_AT_ONCE = 256;

/** The sockets that a proxy was given, counted against its limit and closed with it. */
export class SocketSet {
  #closed = false;
  readonly #cleanUps: (() => void)[] = [];
  readonly #limit: number;
  readonly #streams = new Set<Duplex>();
  readonly #excess = new Set<Duplex>();
  readonly #datagrams = new Set<DatagramSocket>();

  constructor(limit: number) {
    this.#limit = limit;
  }

  /** False if the socket is not to be served at all. */
  adopt(socket: Duplex): boolean {
    // A reset can come at any moment. The 'close' that follows it does the cleaning up.
    socket.on('error', () => {});
    const set = this.#streams.size < this.#limit ? this.#streams : this.#excess;
    if (this.#closed || (set === this.#excess && set.size >= REFUSALS_AT_ONCE)) socket.destroy();
    if (socket.destroyed) return false;
    socket.allowHalfOpen = true;
    (socket as { setNoDelay?: (on: boolean) => void }).setNoDelay?.(true);
    set.add(socket);
    socket.once('close', () => set.delete(socket));
    return true;
  }

  adoptDatagrams(socket: DatagramSocket): boolean {
    socket.on('error', () => {});
    if (this.#closed) {
      closeDatagrams(socket);
      return false;
    }
    this.#datagrams.add(socket);
    socket.once('close', () => this.#datagrams.delete(socket));
    return true;
  }

  isOverLimit(socket: Duplex): boolean {
    return this.#excess.has(socket);
  }

  /** Runs `cleanUp` when the set is closed, or now if it is. */
  onClose(cleanUp: () => void): void {
    if (this.#closed) cleanUp();
    else this.#cleanUps.push(cleanUp);
  }

  close(): void {
    this.#closed = true;
    for (const cleanUp of this.#cleanUps) cleanUp();
    for (const socket of [...this.#streams, ...this.#excess]) socket.destroy();
    for (const socket of this.#datagrams) closeDatagrams(socket);
  }
}

export function closeDatagrams(socket: DatagramSocket): void {
  try {
    socket.close();
  } catch {
    // Closing twice throws, and nothing tells whether a socket is closed.
  }
}
