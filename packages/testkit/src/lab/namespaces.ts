import { spawn, type ChildProcess } from 'node:child_process';
import type { Socket as UdpSocket } from 'node:dgram';
import type { Server, Socket } from 'node:net';
import { inlineFile } from '#core/internal/host.js';
import { ipv4Ranges, ipv6Ranges, ownAddress } from '../network/addresses.js';
import { findSystemProgram, labUser, systemFolders } from './system-files.js';

interface Opened {
  listen: Server;
  bind: UdpSocket;
  connect: Socket;
}

export interface Namespaces {
  /** The command line that runs `argv` inside. Each step execs the next, so the pid stays the same. */
  enter(argv: readonly string[], as: { cwd: string; root: boolean }): [string, ...string[]];
  /** Opens a socket inside and brings it into this process. */
  open<Action extends keyof Opened>(action: Action, address: string, port: number): Promise<Opened[Action]>;
  /** Ends every process inside and removes the lab's folder. */
  close(): Promise<void>;
}

interface Reply {
  id?: number;
  done?: true;
  error?: { message: string; code: string };
}

const keeperProgram = inlineFile('./keeper.cjs', import.meta.url);
const setUpScript = inlineFile('./set-up-namespaces.sh', import.meta.url);

/**
 * Makes the lab's user, network and mount namespaces. There is no PID namespace, because entering one
 * takes a fork, and a test could then neither signal a command nor see which signal ended it.
 */
export async function createNamespaces(root: string): Promise<Namespaces> {
  const [unshare, nsenter] = ['unshare', 'nsenter'].map(findSystemProgram);
  if (!unshare || !nsenter) {
    throw new Error(`The lab needs ${unshare ? 'nsenter' : 'unshare'}. Install util-linux.`);
  }
  const program = [process.execPath, '-e', keeperProgram, root, String(labUser.id)];
  const addresses = [ownAddress, ipv4Ranges.join(' '), ipv6Ranges.join(' ')];
  const keeper = spawn(
    unshare,
    ['--map-root-user', '--net', '--mount', 'sh', '-ec', setUpScript, root, ...addresses, ...program],
    {
      env: { PATH: systemFolders.join(':') },
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      // Ctrl-C in the developer's terminal must not reach the one that clears up.
      detached: true,
    },
  );
  keeper.setMaxListeners(0);
  const exited = new Promise((resolve) => keeper.once('exit', resolve));
  const userPid = await whenReady(keeper);
  const joinUser = (pid?: number) => [`--target=${pid}`, '--user', '--preserve-credentials'];
  let lastId = 0;

  return {
    enter(argv, { cwd, root: asRoot }) {
      if (!keeper.connected) throw new Error('The lab is closed.');
      // The folder is opened by the second step, so that it belongs to the lab's mounts.
      const become = asRoot ? [unshare] : [nsenter, ...joinUser(userPid)];
      return [nsenter, ...joinUser(keeper.pid), '--net', '--mount', ...become, `--wd=${cwd}`, '--', ...argv];
    },
    open: (action, address, port) => ask(keeper, { id: ++lastId, action, address, port }),
    async close() {
      if (keeper.connected) keeper.disconnect();
      await exited;
    },
  };
}

function whenReady(keeper: ChildProcess): Promise<number> {
  let output = '';
  keeper.stderr?.on('data', (chunk) => (output += chunk));
  return new Promise((resolve, reject) => {
    keeper.once('message', ({ userPid }: { userPid: number }) => resolve(userPid));
    keeper.once('error', reject);
    keeper.once('close', () => {
      reject(new Error(`The lab could not start; it needs user namespaces and iproute2.\n${output.trim()}`));
    });
  });
}

function ask<Handle>(
  keeper: ChildProcess,
  request: { id: number; action: keyof Opened; address: string; port: number },
): Promise<Handle> {
  return new Promise((resolve, reject) => {
    let handle: Handle;
    const onClosed = () => reject(new Error('The lab is closed.'));
    const onReply = ({ id, done, error }: Reply, received: unknown) => {
      if (id !== request.id) return;
      if (received) handle = received as Handle;
      if (!done && !error) return;
      keeper.off('message', onReply).off('disconnect', onClosed);
      if (error) reject(Object.assign(new Error(error.message), { code: error.code }));
      else resolve(handle);
    };
    keeper.on('message', onReply).once('disconnect', onClosed);
    keeper.send(request, (error) => error && onClosed());
  });
}
