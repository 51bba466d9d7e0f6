import type { CommitNote, RunResult } from '#core/internal/batch.js';
import { CHECKED_REF } from './collect.js';
import type { Task, TaskReport } from './task.js';

/** The exit statuses of task.sh. */
const [AGENT_FAILED, COMMIT_FAILED, CHECK_FAILED, GIT_MISSING] = [10, 11, 12, 13];

/** Nothing is left uncommitted. */
export const isCommitted = ({ status }: RunResult): boolean =>
  [0, AGENT_FAILED, CHECK_FAILED, GIT_MISSING].includes(status);

export const hasScriptEnded = (run: RunResult): boolean => isCommitted(run) || run.status === COMMIT_FAILED;

export const hasCheckBegun = ({ commits = [] }: RunResult): boolean =>
  commits.some(({ ref }) => ref === CHECKED_REF);

/** The note on a branch whose commits did not come back as they were. */
export const findHeldCommits = ({ commits = [] }: RunResult): CommitNote | undefined =>
  commits.find(
    ({ ref, outcome, part, leftover }) =>
      ['failed', 'unfinished'].includes(outcome) ||
      (outcome === 'kept' && !part && !leftover && /^(HEAD$|refs\/heads\/)/.test(ref)),
  );

export function judge(task: Task, run: RunResult, signal?: AbortSignal): Pick<TaskReport, 'outcome' | 'why'> {
  const { status, failure, timedOut, budgetSpent } = run;
  if (timedOut) return { outcome: 'timed-out', why: 'it reached its timeout' };
  if (signal?.aborted && status !== 0) return { outcome: 'stopped', why: 'it was stopped' };
  if (budgetSpent) return { outcome: 'budget-spent', why: `it reached its ${budgetSpent}` };
  const held = findHeldCommits(run);
  const heldWhy =
    held && (held.why ? `its commits were held back: ${held.why}` : `it left a ${held.operation} unfinished`);
  const why = failure?.message ?? heldWhy ?? explainStatus(status);
  return why ? { outcome: 'failed', why } : { outcome: task.check ? 'passed' : 'done' };
}

function explainStatus(status: number): string | undefined {
  if (status === AGENT_FAILED) return 'the agent failed';
  if (status === COMMIT_FAILED) return 'its work could not be committed';
  if (status === CHECK_FAILED) return 'the check failed';
  if (status === GIT_MISSING) {
    return 'its sandbox has no git, so the agent was not started. Use an image with git';
  }
  return status === 0 ? undefined : `its sandbox ended with status ${status}`;
}

/** A commit can hold a version that the work tree never had, so both are listed. */
export function listHostRun(runs: RunResult[]): TaskReport['hostRun'] {
  const committed = runs.flatMap(({ commits = [] }) => commits.flatMap(({ hostRun = [] }) => hostRun));
  const found = new Map([
    ...committed.map((path) => [path, 'a commit changes it'] as const),
    ...runs.flatMap(({ changes }) => changes.map(({ path, why }) => [path, why] as const)),
  ]);
  return [...found].map(([path, why]) => ({ path, why }));
}
