import { appendFileSync, createWriteStream, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { saveState, type RunResult } from '#core/internal/batch.js';
import { inlineFile, lstat, makePrivateFolder } from '#core/internal/host.js';
import { launch, openBackends } from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import type { RunRequest } from '#core/internal/policy.js';
import { findPreset } from '#core/internal/preset.js';
import { messageOf } from '#core/internal/text.js';
import { markReportSeen } from '#core/internal/state.js';
import { collectCommits, listRefs } from './collect.js';
import { requestTask, type TaskContext } from './request.js';
import { digestTask, refOf, RESULT_FILES, type Task, type TaskReport } from './task.js';

const SCRIPT = inlineFile('./task.sh', import.meta.url);
/** The script's exit statuses. */
const [AGENT_FAILED, COMMIT_FAILED, CHECK_FAILED] = [10, 11, 12];
const MOST_NOTES = 100;
const MOST_REFUSALS = 100;

export interface TaskFolders {
  clone: string;
  result: string;
}

export interface RunTaskOptions extends TaskContext {
  /** Aborting it ends the sandbox as SIGTERM does. */
  signal?: AbortSignal;
  onUsage?: (usage: NonNullable<RunResult['usage']>) => void;
  onRefusal?: () => void;
}

/**
 * A task's second step: runs the agent, a commit and the check in one sandbox on the clone. The result folder gets
 * the output, the decision log, a bundle of checked commits and, last, the report. Throws if no sandbox can start.
 */
export async function runTask(
  task: Task,
  folders: TaskFolders,
  host: Host,
  options: RunTaskOptions = {},
): Promise<TaskReport> {
  const started = performance.now();
  const { clone, result } = folders;
  makePrivateFolder(result);
  const notes = new Set<string>();
  const note = (message: string): void => {
    if (notes.size < MOST_NOTES) notes.add(message.replaceAll(`${clone}/`, ''));
  };
  const preset = await findPreset(task.preset, host);
  const [request, before] = await Promise.all([
    requestTask(task, preset, clone, options, host),
    listRefs(clone, host),
  ]);
  const script = ['/bin/sh', '-c', SCRIPT, 'sbx', describeCommit(task)];
  const run = await runSandbox({ ...request, wrapper: [...script, task.check ?? ''] }, result, note, options);
  const runs = [run];
  const wasCutShort = ![0, AGENT_FAILED, COMMIT_FAILED, CHECK_FAILED].includes(run.status);
  if (wasCutShort && !options.signal?.aborted) {
    // The files are the sandbox's, so only git in another sandbox may commit them.
    const policy = { ...request.policy, timeoutMs: SAVE_TIMEOUT_MS };
    const saving = { ...request, policy, command: [...script, ''], args: [] };
    await runSandbox(saving, result, note, { signal: options.signal }).then(
      (saved) => runs.push(saved),
      (error) => note(`uncommitted work could not be saved: ${messageOf(error)}`),
    );
  }
  const collected = await collectCommits(task, folders, before, host);
  const report: TaskReport = {
    digest: digestTask(task),
    ...judge(task, run, options.signal),
    base: before.get(refOf(task)),
    tip: collected.tip,
    commits: collected.commits,
    seconds: Math.round(performance.now() - started) / 1000,
    usage: run.usage,
    refusals: run.refusals.slice(0, MOST_REFUSALS),
    hostRun: listHostRun(runs),
    notes: [...notes, ...collected.notes],
  };
  saveState(join(result, RESULT_FILES.report), report);
  return report;
}

const SAVE_TIMEOUT_MS = 120_000;

const describeCommit = ({ name, prompt }: Task): string => `Complete the task ${name}\n\n${prompt}`;

async function runSandbox(
  request: RunRequest,
  result: string,
  note: (message: string) => void,
  { signal, onUsage, onRefusal }: RunTaskOptions,
): Promise<RunResult> {
  const backends = openBackends(note);
  let stop = (): void => {};
  const onAbort = (): void => stop();
  signal?.addEventListener('abort', onAbort);
  let saved: Promise<void> | undefined;
  try {
    const run = await launch(request, backends, {
      onNotice: note,
      onUsage,
      onRefusal,
      onStart({ warnings }) {
        signal?.throwIfAborted();
        warnings.forEach(note);
      },
      connect(_plan, streams) {
        stop = streams.stop;
        streams.input.end();
        const file = createWriteStream(join(result, RESULT_FILES.output), { flags: 'a', mode: 0o600 });
        saved = pipeline(streams.output, file).catch((error) =>
          note(`the output was cut: ${messageOf(error)}`),
        );
      },
    });
    await saved;
    moveLog(run.logFile, join(result, RESULT_FILES.decisions));
    markReportSeen(run.id, request.host);
    return run;
  } finally {
    signal?.removeEventListener('abort', onAbort);
    backends.close();
  }
}

/** Left in place, a batch's logs would push those of the user's other runs out of the few that are kept. */
function moveLog(log: string, target: string): void {
  for (const part of [`${log}.1`, log]) {
    appendFileSync(target, lstat(part) ? readFileSync(part) : '', { mode: 0o600 });
  }
  for (const part of [`${log}.1`, log, log.replace(/\.jsonl$/, '.json')]) rmSync(part, { force: true });
}

function judge(task: Task, run: RunResult, signal?: AbortSignal): Pick<TaskReport, 'outcome' | 'why'> {
  const { status, failure, timedOut, budgetSpent, commits = [] } = run;
  if (timedOut) return { outcome: 'timed-out', why: 'it reached its timeout' };
  if (signal?.aborted && status !== 0) return { outcome: 'stopped', why: 'it was stopped' };
  if (budgetSpent) return { outcome: 'budget-spent', why: `it reached its ${budgetSpent}` };
  const held = commits.find(
    ({ ref, outcome, part, leftover }) =>
      ['failed', 'unfinished'].includes(outcome) ||
      (outcome === 'kept' && !part && !leftover && /^(HEAD$|refs\/heads\/)/.test(ref)),
  );
  const heldWhy =
    held && (held.why ? `its commits were held back: ${held.why}` : `it left a ${held.operation} unfinished`);
  const why = failure?.message ?? heldWhy ?? explainStatus(status);
  return why ? { outcome: 'failed', why } : { outcome: task.check ? 'passed' : 'done' };
}

function explainStatus(status: number): string | undefined {
  if (status === AGENT_FAILED) return 'the agent failed';
  if (status === COMMIT_FAILED) return 'its work could not be committed';
  if (status === CHECK_FAILED) return 'the check failed';
  return status === 0 ? undefined : `its sandbox ended with status ${status}`;
}

/** A commit can hold a version that the work tree never had, so both are listed. */
function listHostRun(runs: RunResult[]): TaskReport['hostRun'] {
  const committed = runs.flatMap(({ commits = [] }) => commits.flatMap(({ hostRun = [] }) => hostRun));
  const found = new Map([
    ...committed.map((path) => [path, 'a commit changes it'] as const),
    ...runs.flatMap(({ changes }) => changes.map(({ path, why }) => [path, why] as const)),
  ]);
  return [...found].map(([path, why]) => ({ path, why }));
}
