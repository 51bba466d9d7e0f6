import type { Server, Socket } from 'node:net';
import { descriptorsError, isShortOfDescriptors } from '#egress/descriptors.js';
import { errnoOf } from '../../text/errors.js';
import { findSystemProgram } from '../../host/programs.js';
import { sleep } from '../../host/sleep.js';
import type { Capture, Sandbox } from '../../model/sandbox.js';
import type { Namespaces } from './namespaces.js';
import { SocketMaker } from './socket-maker.js';

const COMPLAINT_WAIT_MS = 2000;

export interface SandboxNetwork extends Pick<Sandbox, 'serve' | 'connect'> {
  capture: Capture;
  /** Lets the first socket maker go. Another starts, outside the sandbox, if more sockets are needed. */
  rest: () => void;
  close: () => void;
}

export function sandboxNetwork(
  first: SocketMaker,
  namespaces: Namespaces | undefined,
  setUpFailure: () => Promise<never>,
): SandboxNetwork {
  const servers: Server[] = [];
  let maker = first;
  let isSettingUp = true;
  let isClosed = false;

  const open: SocketMaker['open'] = async (kind, address, port) => {
    if (!maker.isOpen && !isSettingUp) {
      if (!namespaces || isClosed) throw new Error("the sandbox's network is closed to sbx");
      maker = new SocketMaker(namespaces.startSocketMaker());
    }
    const socket = await maker.open(kind, address, port).catch(async (error: unknown) => {
      // A maker that runs inside is lost when bubblewrap fails, and bubblewrap knows why.
      const isLost = [undefined, 'EPIPE', 'ECONNRESET', 'ERR_IPC_CHANNEL_CLOSED'].includes(errnoOf(error));
      if (isSettingUp && isLost) await Promise.race([setUpFailure(), sleep(COMPLAINT_WAIT_MS)]);
      throw error;
    });
    if (isSettingUp || !isShortOfDescriptors()) return socket;
    if ('close' in socket) socket.close();
    else socket.destroy();
    throw descriptorsError();
  };
  const listen = async (address: string, port: number, accept: (socket: Socket) => void): Promise<void> => {
    const server = await open('listen', address, port);
    // A server that arrives over IPC takes no options, but it reads these as each connection comes.
    servers.push(Object.assign(server, { allowHalfOpen: true, pauseOnConnect: true, noDelay: true }));
    server.on('connection', accept).on('error', () => {});
    if (isClosed) server.close();
  };
  return {
    async serve(port, accept, { bothFamilies = false } = {}) {
      const second = bothFamilies ? listen('::1', port, accept).catch(() => {}) : undefined;
      await Promise.all([listen('127.0.0.1', port, accept), second]);
    },
    async connect(port) {
      const socket = await open('connect', '127.0.0.1', port).catch((error: unknown) =>
        errnoOf(error) === 'ECONNREFUSED' ? open('connect', '::1', port) : Promise.reject(error),
      );
      return Object.assign(socket, { allowHalfOpen: true });
    },
    capture: {
      listen,
      bind: (address, port) => open('bind', address, port),
      route: async (range) =>
        namespaces?.run([findSystemProgram('ip') ?? 'ip', 'route', 'replace', 'local', range, 'dev', 'lo']),
    },
    rest() {
      isSettingUp = false;
      first.close();
    },
    close() {
      isClosed = true;
      maker.close();
      for (const server of servers) server.close();
    },
  };
}
