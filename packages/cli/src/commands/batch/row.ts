import { loadReport } from './publish.js';
import type { BatchStore } from './store.js';
import { digestTask, hasSucceeded, type Outcome, type Task, type TaskReport } from './task.js';

/** A task's line in the table. It stays small, and the rest is read from the task's report when it is shown. */
export interface Row {
  task: Task;
  state: 'waiting' | 'running' | Outcome;
  why?: string;
  /** While it runs: when it began. */
  startedAt?: number;
  seconds: number;
  tokens: number;
  refusals: number;
  commits: number;
  isPublished?: boolean;
  isPushed?: boolean;
}

export const countTokens = (usage: TaskReport['usage']): number =>
  usage ? usage.inputTokens + usage.outputTokens : 0;

/** A report of the task as the file now has it. */
export function loadCurrentReport(task: Task, store: BatchStore): TaskReport | undefined {
  const report = loadReport(store.resultOf(task));
  return report?.digest === digestTask(task) ? report : undefined;
}

export const countSeconds = ({ state, startedAt = 0, seconds }: Row): number =>
  state === 'running' ? (Date.now() - startedAt) / 1000 : seconds;

/** It sets every field, so that assigning it to a row leaves nothing of the last attempt. */
export const waitingRow = (task: Task): Row => ({
  task,
  state: 'waiting',
  why: undefined,
  startedAt: undefined,
  seconds: 0,
  tokens: 0,
  refusals: 0,
  commits: 0,
  isPublished: false,
  isPushed: false,
});

/** The row for what is stored. */
export function loadRow(task: Task, store: BatchStore): Row {
  const { failure } = store.loadRecord(task);
  const row = loadReportedRow(task, store);
  return failure?.digest === digestTask(task) ? { ...row, state: 'failed', why: failure.why } : row;
}

function loadReportedRow(task: Task, store: BatchStore): Row {
  const report = loadCurrentReport(task, store);
  if (!report) return waitingRow(task);
  const { outcome, why, seconds, usage, refusals, commits, tip } = report;
  const { published, pushed } = store.loadRecord(task);
  return {
    task,
    state: outcome,
    why,
    seconds,
    tokens: countTokens(usage),
    refusals: refusals.length,
    commits,
    isPublished: tip !== undefined && published === tip,
    isPushed: tip !== undefined && pushed === tip,
  };
}

export const hasWorkLeft = ({ state, commits, isPublished, isPushed }: Row, push = false): boolean =>
  !hasSucceeded(state) || (commits > 0 && !(push ? isPushed : isPublished));
