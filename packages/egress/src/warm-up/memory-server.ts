import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';

/** Stands in for a socket to a server, and gives `reply` once a request begins. */
export function answerInMemory(reply: string): Socket {
  let answering: NodeJS.Immediate | undefined;
  return new Duplex({
    read() {},
    write(_request, _encoding, done) {
      answering ??= setImmediate(() => this.push(reply));
      done();
    },
  }) as Socket;
}
