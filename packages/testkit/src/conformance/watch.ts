import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from '#core/internal/text.js';
import { isAlive, isWorking } from './processes.js';

/** Why a run is over: its verdict is known, it exited, it waits for something that will not come, or it never stops. */
export type Ending = 'decided' | 'exited' | 'stalled' | 'timed out' | 'looping';

export interface Watch {
  pid: number;
  timeoutMs: number;
  /** Grows as the run makes progress. */
  progress(): number;
  /** Called at each poll, with how long the run has been idle since its last progress. */
  step(idleMs: number): Ending | undefined;
}

const POLL_MS = 200;
const STALLED_AFTER_MS = 20_000;
const TIME_TO_END_MS = 10_000;

/** Idle time, unlike the clock's, does not grow while a loaded machine keeps the agent waiting for a CPU. */
export async function watch({ pid, timeoutMs, progress, step }: Watch): Promise<Ending> {
  const deadline = Date.now() + timeoutMs;
  let [idleMs, reached] = [0, progress()];
  while (Date.now() < deadline) {
    await sleep(POLL_MS);
    if (!isAlive(pid)) return 'exited';
    if (progress() !== reached) [idleMs, reached] = [0, progress()];
    else if (!isWorking(pid)) idleMs += POLL_MS;
    const ending = step(idleMs) ?? (idleMs >= STALLED_AFTER_MS ? 'stalled' : undefined);
    if (ending) return ending;
  }
  return 'timed out';
}

/** Lets sbx finish its log and clear up. Closing the lab ends whatever is left. */
export async function endRun(pid: number): Promise<void> {
  if (isAlive(pid)) attempt(() => process.kill(pid, 'SIGTERM'));
  const deadline = Date.now() + TIME_TO_END_MS;
  while (isAlive(pid) && Date.now() < deadline) await sleep(50);
}
