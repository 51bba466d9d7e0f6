import type { SbxError } from '../errors.js';
import type { Plan } from '../plan/plan.js';
import type { Sandbox } from './sandbox.js';
import { watch } from './watch.js';

const GRACE_MS = 3000;
const TIMED_OUT = 124;
const SBX_FAILED = 125;

export interface Controls {
  /** Whether the command gets the terminal's signals by itself. */
  sharesTerminal: boolean;
  signal: (name: NodeJS.Signals) => void;
  /** Sends the signal, and kills everything inside if the command outlasts the grace period. */
  stop: (name: NodeJS.Signals) => void;
  isSuspended: () => boolean;
  pause: Sandbox['pause'];
}

export interface Ending {
  /** The command's, 128+n after a signal, 124 after the timeout, or 125 after a failure. */
  status: number;
  timedOut?: boolean;
  /** Set when sbx had to end the run. */
  failure?: SbxError;
}

interface Supervised {
  plan: Plan;
  sandbox: Sandbox;
  sharesTerminal: boolean;
  syncLogins: () => void;
  /** More work to do a few times a second. */
  chores?: (() => void)[];
}

/** Lets the command start, and watches over it until it ends. */
export async function supervise(
  { plan, sandbox, sharesTerminal, syncLogins, chores = [] }: Supervised,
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
  onStart({
    sharesTerminal,
    stop,
    signal: (name) => sandbox.signal(name),
    isSuspended: () => sandbox.isSuspended(),
    pause: () => sandbox.pause(),
  });
  sandbox.release();
  if (plan.policy.timeoutMs) timers.push(setTimeout(timeOut, plan.policy.timeoutMs));
  const stopWatching = watch({ plan, sandbox, chores: [syncLogins, ...chores], onLost });

  const status = await sandbox.exited;
  stopWatching();
  timers.forEach(clearTimeout);
  syncLogins();
  return imposed ?? { status };
}
