import { spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { inlineFile } from '../../host/inline.js';
import { findSystemProgram } from '../../host/programs.js';
import { CAPTURE_POOL } from '../../model/sandbox.js';
import { Namespaces } from './namespaces.js';
import { SocketMaker } from './socket-maker.js';
import { quickestSocketMaker } from './socket-maker-programs.js';

/** A network namespace made ahead of bubblewrap, in which low ports and routes can be set up for capture. */
export interface OuterNetwork {
  /** The namespaces, or the reason why this system does not allow them. */
  ready: Promise<{ namespaces: Namespaces; maker: SocketMaker; watcher: Duplex } | { refusal: string }>;
  close: () => void;
}

const SET_UP = inlineFile('./outer-network.sh', import.meta.url);
const WATCH_REFUSED_PORTS = inlineFile('./refused-ports.pl', import.meta.url);

/** Starts at once, so that it gets ready while the launcher reads the project. */
export function openOuterNetwork(): OuterNetwork {
  const [unshare, nsenter, ip] = ['unshare', 'nsenter', 'ip'].map(findSystemProgram);
  if (!unshare || !nsenter || !ip) {
    const refusal = ip
      ? 'unshare or nsenter (util-linux) is not installed'
      : 'ip (iproute2) is not installed';
    return { ready: Promise.resolve({ refusal }), close: () => {} };
  }
  const watch = [findSystemProgram('perl') ?? '', WATCH_REFUSED_PORTS];
  const script = ['/bin/sh', '-c', SET_UP, ip, CAPTURE_POOL, ...watch, ...quickestSocketMaker()];
  const child = spawn(unshare, ['--map-root-user', '--net', '--', ...script], {
    env: {},
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const maker = new SocketMaker(child);
  let namespaces: Namespaces | undefined;
  let complaint = '';
  const ready: OuterNetwork['ready'] = new Promise((resolve) => {
    child.stderr?.on('data', (text) => (complaint += text));
    child.on('error', (error) => resolve({ refusal: error.message }));
    child.on('close', () =>
      resolve({ refusal: complaint.split('\n')[0] || 'the system refused a network namespace' }),
    );
    child.stdout?.once('data', () => {
      try {
        namespaces = new Namespaces(child.pid ?? 0);
        if (!namespaces.isIsolated) throw new Error('unshare made no network namespace');
        resolve({ namespaces, maker, watcher: child.stdout as Duplex });
      } catch (error) {
        maker.close();
        resolve({ refusal: String(error) });
      }
    });
  });
  const close = (): void => {
    child.stdout?.destroy();
    child.stderr?.destroy();
    child.kill('SIGKILL');
    maker.close();
    namespaces?.close();
    namespaces = undefined;
  };
  return { ready, close };
}
