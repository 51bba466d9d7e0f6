import { Agent, type ClientRequest, type ClientRequestArgs } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';

/** Keeps one connection open between requests. It opens none itself, so none can bypass the router. */
export class DiallingAgent extends Agent {
  readonly #dial: () => Promise<Socket>;
  #isDestroyed = false;

  constructor(dial: () => Promise<Socket>) {
    // The timeout closes only a connection that is between requests. A model can take minutes to answer.
    super({ keepAlive: true, keepAliveMsecs: 60_000, maxFreeSockets: 1, timeout: 30_000 });
    this.#dial = dial;
  }

  /** Whether a connection is open and no request is under way. */
  get isIdle(): boolean {
    const isOpen = (pool: Agent['sockets']) =>
      Object.values(pool).some((sockets = []) => sockets.some((socket) => !socket.destroyed));
    return isOpen(this.freeSockets) && !isOpen(this.sockets);
  }

  override createConnection(
    _options: ClientRequestArgs,
    done: (error: Error | null, socket: Duplex) => void,
  ): undefined {
    this.#dial()
      .then((socket) => {
        if (!this.#isDestroyed) return socket;
        socket.destroy();
        throw new Error('the client left');
      })
      .then(
        (socket) => done(null, socket),
        (error: Error) => done(error, undefined as never),
      );
  }

  /** Bytes that arrive between requests would be read as the next reply, which may be another client's. */
  override keepSocketAlive(socket: Duplex): void {
    socket.on('data', destroySocket).on('end', destroySocket).resume();
    return super.keepSocketAlive(socket);
  }

  override reuseSocket(socket: Duplex, request: ClientRequest): void {
    socket.off('data', destroySocket).off('end', destroySocket);
    super.reuseSocket(socket, request);
  }

  override destroy(): void {
    this.#isDestroyed = true;
    super.destroy();
  }
}

function destroySocket(this: Duplex): void {
  this.destroy();
}
