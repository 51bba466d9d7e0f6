import type { ChildProcess } from 'node:child_process';
import type { Socket as DatagramSocket } from 'node:dgram';
import type { Server, Socket } from 'node:net';
import { getSystemErrorName } from 'node:util';

interface Sockets {
  listen: Server;
  connect: Socket;
  bind: DatagramSocket;
}

/**
 * The launcher's end of the conversation with one socket maker. A socket stays in the namespace where it was made,
 * so the launcher then serves the sandbox with nothing in between.
 */
export class SocketMaker {
  readonly #process: ChildProcess;
  readonly #waiting = new Map<number, { resolve: (socket: never) => void; reject: (error: Error) => void }>();
  #lastId = 0;

  constructor(child: ChildProcess) {
    this.#process = child;
    child.on('message', ({ id, errno = 0 }: { id: number; errno?: number }, socket) => {
      const code = errno > 0 ? getSystemErrorName(-errno) : undefined;
      const waiter = this.#waiting.get(id);
      this.#waiting.delete(id);
      if (socket) waiter?.resolve(socket as never);
      else waiter?.reject(Object.assign(new Error(code ?? 'no socket was passed'), { code }));
    });
    const giveUp = (): void => {
      for (const { reject } of this.#waiting.values()) reject(new Error('the socket helper ended'));
      this.#waiting.clear();
    };
    child.on('disconnect', giveUp).on('exit', giveUp).on('error', giveUp);
  }

  get isOpen(): boolean {
    return this.#process.connected;
  }

  open<Kind extends keyof Sockets>(kind: Kind, address: string, port: number): Promise<Sockets[Kind]> {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastId;
      this.#waiting.set(id, { resolve, reject });
      this.#process.send({ id, kind, address, port }, (error) => error && reject(error));
    });
  }

  close(): void {
    this.#process.removeAllListeners('message');
    if (this.#process.connected) this.#process.disconnect();
  }
}
