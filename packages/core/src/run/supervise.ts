import { SBX_FAILED, TIMED_OUT } from '../model/exit-status.js';
import type { Plan } from '../model/plan.js';
import type { Ending } from '../model/result.js';
import type { Sandbox } from '../model/sandbox.js';
import type { SbxError } from '../text/errors.js';
import { watchProtections } from './watch.js';

const GRACE_MS = 3000;

export interface Controls {
  /** Whether the command gets the terminal's signals by itself. */
  sharesTerminal: boolean;
  signal: (name: NodeJS.Signals) => void;
  /** Sends the signal, and kills everything inside if the command outlasts the grace period. */
  stop: (name: NodeJS.Signals) => void;
  isSuspended: () => boolean;
  pause: Sandbox['pause'];
  relaysTerminal: Sandbox['relaysTerminal'];
  /** Called from `onStart`: the command starts only once `wait` is done. `ended` tells that the sandbox is gone. */
  delayStart: (wait: (ended: Promise<unknown>) => Promise<void>) => void;
}

interface Supervised {
  plan: Plan;
  sandbox: Sandbox;
  sharesTerminal: boolean;
  syncLogins: () => void;
  /** More work to do now and then. */
  periodicTasks?: (() => void)[];
}

/** Lets the command start, and watches over it until it ends. */
export async function supervise(
  { plan, sandbox, sharesTerminal, syncLogins, periodicTasks = [] }: Supervised,
  onStart: (controls: Controls) => void,
): Promise<Ending> {
  const timers: NodeJS.Timeout[] = [];
  let imposed: Ending | undefined;
  const stop = (name: NodeJS.Signals): void => {
    sandbox.signal(name);
    if (!sandbox.isPaused()) sandbox.signal('SIGCONT');
    timers.push(setTimeout(() => sandbox.kill(), GRACE_MS).unref());
  };
  const onLost = (failure: SbxError): void => {
    imposed = { status: SBX_FAILED, failure };
    sandbox.kill();
  };
  const timeOut = (): void => {
    imposed ??= { status: TIMED_OUT, timedOut: true };
    stop('SIGTERM');
  };
  const watch = (): (() => void) =>
    watchProtections({ plan, sandbox, periodicTasks: [syncLogins, ...periodicTasks], onLost });
  let delay: Parameters<Controls['delayStart']>[0] | undefined;
  onStart({
    delayStart(wait) {
      delay = wait;
    },
    sharesTerminal,
    stop,
    signal: (name) => sandbox.signal(name),
    isSuspended: () => sandbox.isSuspended(),
    relaysTerminal: sandbox.relaysTerminal,
    pause: () => sandbox.pause(),
  });
  // The host can replace a protected file during the wait.
  const stopEarlyWatch = delay && watch();
  if (delay) {
    await delay(sandbox.exited).catch((error: unknown) => {
      stopEarlyWatch?.();
      throw error;
    });
  }
  sandbox.release();
  if (plan.policy.timeoutMs) timers.push(setTimeout(timeOut, plan.policy.timeoutMs));
  const stopWatching = stopEarlyWatch ?? watch();

  const status = await sandbox.exited;
  stopWatching();
  timers.forEach(clearTimeout);
  syncLogins();
  return imposed ?? { status };
}
