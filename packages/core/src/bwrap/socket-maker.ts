import type { ChildProcess } from 'node:child_process';
import type { Socket as DatagramSocket } from 'node:dgram';
import type { Server, Socket } from 'node:net';

/**
 * Runs in the sandbox's network namespace, opens sockets and passes them out over Node's IPC channel. A socket
 * stays in the namespace where it was made, so the launcher then serves the sandbox with nothing in between.
 */
export const SOCKET_MAKER_ARGUMENTS = [
  '--jitless',
  '--no-expose-wasm',
  '--v8-pool-size=1',
  '-e',
  `const net = require('node:net');
process.on('disconnect', () => process.exit()).on('message', ({ id, kind, address, port }) => {
  const pass = () => process.send({ id }, socket, () => kind === 'connect' || socket.close());
  const socket =
    kind === 'listen' ? net.createServer().listen({ host: address, port, backlog: 4096, ipv6Only: true }, pass)
    : kind === 'connect' ? new net.Socket({ allowHalfOpen: true }).pause().connect(port, address, pass)
    : require('node:dgram').createSocket(address.includes(':') ? 'udp6' : 'udp4').bind(port, address, pass);
  socket.on('error', ({ code }) => process.send({ id, code }));
});
`,
];

interface Sockets {
  listen: Server;
  connect: Socket;
  bind: DatagramSocket;
}

/** The launcher's end of the conversation with one socket maker. */
export class SocketMaker {
  readonly #process: ChildProcess;
  readonly #waiting = new Map<number, { resolve: (socket: never) => void; reject: (error: Error) => void }>();
  #lastId = 0;

  constructor(child: ChildProcess) {
    this.#process = child;
    child.on('message', ({ id, code }: { id: number; code?: string }, socket) => {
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
