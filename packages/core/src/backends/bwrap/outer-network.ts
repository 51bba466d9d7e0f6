import { spawn } from 'node:child_process';
import type { Duplex } from 'node:stream';
import { inlineFile } from '../../host/inline.js';
import { findSystemProgram } from '../../host/programs.js';
import { CAPTURE_POOL } from '../../model/sandbox.js';
import { printable } from '../../text/printable.js';
import { appArmorRestricts, PROFILED_BUBBLEWRAP } from './apparmor.js';
import { Namespaces } from './namespaces.js';
import { SocketMaker } from './socket-maker.js';
import { quickestSocketMaker } from './socket-maker-programs.js';

/** The namespaces, or the reason why this system does not allow them. */
type Outcome = { namespaces: Namespaces; maker: SocketMaker; watcher: Duplex } | { refusal: string };

/** A network namespace made ahead of the sandbox, in which low ports and routes can be set up for capture. */
export interface OuterNetwork {
  /** Takes the path of the bubblewrap that will build the sandbox. */
  ready: (bubblewrap: string) => Promise<Outcome>;
  close: () => void;
}

interface Attempt {
  outcome: Promise<Outcome>;
  close: () => void;
}

const UNSHARE = 'unshare';
const SET_UP = inlineFile('./outer-network.sh', import.meta.url);
const ENTER_BY_BUBBLEWRAP = inlineFile('./enter-by-bubblewrap.sh', import.meta.url);
const WATCH_REFUSED_PORTS = inlineFile('./refused-ports.pl', import.meta.url);

/**
 * Starts at once, so that it gets ready while the launcher reads the project. Either unshare or bubblewrap makes the
 * namespaces. Ubuntu allows only bubblewrap, but that is slower, and refuses a user who has an ambient capability.
 */
export function openOuterNetwork(): OuterNetwork {
  const isRestricted = appArmorRestricts();
  let creator = isRestricted ? PROFILED_BUBBLEWRAP : UNSHARE;
  let current = makeNamespaces(creator);
  return {
    async ready(bubblewrap) {
      const refusals = new Map<string, string>();
      for (const next of isRestricted ? [bubblewrap, UNSHARE] : [UNSHARE, bubblewrap]) {
        if (next !== creator) {
          current.close();
          creator = next;
          current = makeNamespaces(next);
        }
        const outcome = await current.outcome;
        if ('namespaces' in outcome) return outcome;
        refusals.set(next, outcome.refusal);
      }
      return { refusal: refusals.get(bubblewrap) ?? '' };
    },
    close: () => current.close(),
  };
}

/** `creator` is UNSHARE, or the path of a bubblewrap. */
function makeNamespaces(creator: string): Attempt {
  const [unshare, nsenter, ip] = [UNSHARE, 'nsenter', 'ip'].map(findSystemProgram);
  if (!nsenter || !ip) {
    const refusal = `${ip ? 'nsenter (util-linux)' : 'ip (iproute2)'} is not installed`;
    return { outcome: Promise.resolve({ refusal }), close: () => {} };
  }
  const watch = [findSystemProgram('perl') ?? '', WATCH_REFUSED_PORTS];
  const setUp = ['/bin/sh', '-c', SET_UP, ip, CAPTURE_POOL, ...watch, ...quickestSocketMaker()];
  const [program, ...args] =
    creator === UNSHARE
      ? [unshare ?? '/usr/bin/unshare', '--map-root-user', '--net', '--']
      : ['/bin/sh', '-c', ENTER_BY_BUBBLEWRAP, creator, nsenter];
  const child = spawn(program, [...args, ...setUp], {
    env: {},
    cwd: '/',
    detached: true,
    stdio: [creator === UNSHARE ? 'ignore' : 'pipe', 'pipe', 'pipe', 'ipc'],
  });
  const maker = new SocketMaker(child);
  let namespaces: Namespaces | undefined;
  let complaint = '';
  const outcome = new Promise<Outcome>((resolve) => {
    child.stderr?.on('data', (text) => (complaint += text));
    child.on('error', (error) => resolve({ refusal: error.message }));
    child.on('close', () =>
      resolve({ refusal: printable(complaint.split('\n')[0] || 'the system refused a network namespace') }),
    );
    child.stdout?.once('data', () => {
      child.stdin?.destroy();
      try {
        namespaces = new Namespaces(child.pid ?? 0);
        if (!namespaces.isIsolated) throw new Error(`${creator} made no network namespace`);
        resolve({ namespaces, maker, watcher: child.stdout as Duplex });
      } catch (error) {
        maker.close();
        resolve({ refusal: String(error) });
      }
    });
  });
  const close = (): void => {
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream?.destroy();
    child.kill('SIGKILL');
    maker.close();
    namespaces?.close();
    namespaces = undefined;
  };
  return { outcome, close };
}
