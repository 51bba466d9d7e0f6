import { sleep } from '../host/sleep.js';
import { messageOf, SbxError } from '../text/errors.js';
import type { Mount, Plan } from '../model/plan.js';
import { quoted } from '../text/printable.js';
import { watchForChange } from './folder-watch.js';
import type { Pause, Sandbox } from '../model/sandbox.js';

const POLL_EVERY_MS = 100;
const TASKS_EVERY_MS = 1000;
/** A renewed token must reach other runs before they try the spent one. */
const TASKS_WITH_LOGIN_EVERY_MS = 100;
/** After this many polls that find nothing, the kernel is asked to report changes instead. */
const QUIET_POLLS = 5;
/** With the wait for a poll and the time that pausing takes, this keeps a file open for under a second. */
const PAUSE_AFTER_MS = 300;
/** An editor may move a file again while it is being protected, so one failure proves nothing. */
const MAX_ATTEMPTS = 3;

export interface Watch {
  plan: Plan;
  sandbox: Sandbox;
  /** Work to do each second, or more often with a login, such as keeping logins in step. */
  periodicTasks: (() => void)[];
  onLost: (error: SbxError) => void;
}

/** Protects again what the host replaces during a run, as editors do on save. Returns a function that stops it. */
export function watchProtections({ plan, sandbox, periodicTasks, onLost }: Watch): () => void {
  // Made at the first look, which a short command never reaches.
  let stopped: AbortController | undefined;
  const lose = (error: unknown): void => {
    if (stopped?.signal.aborted) return;
    onLost(new SbxError('protection-lost', `${messageOf(error)}, so the run was ended. Start it again.`));
  };
  const start = (): void => {
    stopped = new AbortController();
    keepProtected(sandbox, stopped.signal, lose).catch(lose);
  };
  const startTimer = setTimeout(start, POLL_EVERY_MS);
  const hasLogin = plan.policy.providers.some(({ mode }) => mode === 'login' || mode === 'signing-in');
  const taskTimer = setInterval(
    () => periodicTasks.forEach((task) => task()),
    hasLogin ? TASKS_WITH_LOGIN_EVERY_MS : TASKS_EVERY_MS,
  );
  return () => {
    stopped?.abort();
    clearTimeout(startTimer);
    clearInterval(taskTimer);
  };
}

/** Polls while the host is changing things, and otherwise sleeps until the kernel reports a change. */
async function keepProtected(
  sandbox: Sandbox,
  signal: AbortSignal,
  lose: (error: unknown) => void,
): Promise<void> {
  for (let quietPolls = 0; !signal.aborted; quietPolls++) {
    const guarded = quietPolls === QUIET_POLLS ? sandbox.guardedPaths() : undefined;
    // Listening starts before the look, so that no change falls between the two.
    const listening = guarded && watchForChange(guarded, signal);
    try {
      const lapsed = await sandbox.lapsedMounts();
      if (lapsed.length > 0) await renewOrPause(sandbox, lapsed, lose);
      const isListening = listening && sandbox.guardedPaths()?.paths.length === guarded.paths.length;
      if (lapsed.length > 0 || listening) quietPolls = 0;
      if (lapsed.length === 0 && isListening) await listening.changed;
      else await sleep(POLL_EVERY_MS, signal);
    } finally {
      listening?.stop();
    }
  }
}

/** If renewing is slow, the sandbox waits for it. If it fails, the sandbox stays paused until it is ended. */
async function renewOrPause(
  sandbox: Sandbox,
  lapsed: Mount[],
  lose: (error: unknown) => void,
): Promise<void> {
  let pausing: Promise<Pause | void> | undefined;
  const timer = setTimeout(() => {
    pausing = sandbox.pause().catch((error: unknown) => {
      lose(`replaced files could not be protected in time, nor the sandbox paused (${messageOf(error)})`);
    });
  }, PAUSE_AFTER_MS);
  try {
    await renew(sandbox, lapsed);
  } finally {
    clearTimeout(timer);
  }
  const pause = await pausing;
  if (pause) await pause.resume();
}

async function renew(sandbox: Sandbox, lapsed: Mount[]): Promise<void> {
  let failed = new Map<string, number>();
  for (let remaining = lapsed; remaining.length > 0;) {
    const failures = await sandbox.mountAgain(remaining);
    if (failures.length === 0) return;
    remaining = await sandbox.lapsedMounts();
    const open = new Set(remaining.map(({ path }) => path));
    const earlier = failed;
    failed = new Map();
    for (const { path, reason } of failures.filter((failure) => open.has(failure.path))) {
      const attempts = (earlier.get(path) ?? 0) + 1;
      if (attempts === MAX_ATTEMPTS) {
        throw new Error(`${quoted(path)} was replaced and could not be protected again (${reason})`);
      }
      failed.set(path, attempts);
    }
  }
}
