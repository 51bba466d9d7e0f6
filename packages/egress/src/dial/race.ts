import type { EventEmitter } from 'node:events';
import { connect, type Socket } from 'node:net';
import { refusal } from '../admit/outcome.js';
import { isShortOfDescriptors, SHORT_OF_DESCRIPTORS } from '../descriptors.js';

const STAGGER = 250;

/** The client connection. Its 'close' event cancels the work. */
export type Owner = EventEmitter & { destroyed: boolean };

/**
 * Happy Eyeballs (RFC 8305): the first address to answer wins. Node's own version abandons an attempt
 * when it starts the next, which fails on every server more than 250 ms away.
 */
export function raceAddresses(
  addresses: string[],
  port: number,
  { owner, timeLimit, open = openSocket }: { owner: Owner; timeLimit: number; open?: typeof openSocket },
): Promise<{ socket: Socket; address: string }> {
  return new Promise((resolve, reject) => {
    const waiting = alternateFamilies(addresses);
    const attempts = new Set<Socket>();
    let stagger: NodeJS.Timeout | undefined;
    const stop = () => {
      clearTimeout(deadline);
      clearTimeout(stagger);
      owner.off('close', cancel);
      for (const socket of attempts) socket.destroy();
      attempts.clear();
    };
    const fail = (error: Error) => {
      stop();
      reject(error);
    };
    const cancel = () => fail(new Error('the client left'));
    const tryNext = () => {
      clearTimeout(stagger);
      const address = waiting.shift()!;
      const socket = open(address, port);
      attempts.add(socket);
      socket.once('connect', () => {
        attempts.delete(socket);
        stop();
        resolve({ socket, address });
      });
      socket.on('error', (error) => {
        if (!attempts.delete(socket)) return;
        if (waiting.length > 0) tryNext();
        else if (attempts.size === 0) fail(error);
      });
      if (waiting.length > 0) stagger = setTimeout(tryNext, STAGGER);
    };
    const deadline = setTimeout(() => fail(new Error(`no answer in ${timeLimit / 1000} s`)), timeLimit);
    if (owner.destroyed) return cancel();
    owner.once('close', cancel);
    tryNext();
  });
}

function openSocket(host: string, port: number): Socket {
  // Keep-alive probes find a dead peer, since a tunnel has no idle limit.
  const socket = connect({
    host,
    port,
    allowHalfOpen: true,
    noDelay: true,
    keepAlive: true,
    keepAliveInitialDelay: 60_000,
  });
  // Node takes the descriptor on the next tick.
  process.nextTick(() => {
    if (isShortOfDescriptors()) socket.destroy(refusal('limit', SHORT_OF_DESCRIPTORS));
  });
  return socket;
}

function alternateFamilies(addresses: string[]): string[] {
  if (addresses.length === 1) return [...addresses];
  const isFirstFamily = (address: string) => address.includes(':') === addresses[0]!.includes(':');
  const first = addresses.filter(isFirstFamily);
  const second = addresses.filter((address) => !isFirstFamily(address));
  return addresses.flatMap((_, index) => [first[index] ?? [], second[index] ?? []].flat());
}
