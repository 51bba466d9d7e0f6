import { appendFileSync, createWriteStream, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { loadLedger, saveState, type RunResult } from '#core/internal/batch.js';
import { inlineFile, lstat, makePrivateFolder } from '#core/internal/host.js';
import { launch, openBackends } from '#core/internal/launch.js';
import type { Host } from '#core/internal/model.js';
import type { RunRequest } from '#core/internal/policy.js';
import { findPreset } from '#core/internal/preset.js';
import { abridged, messageOf, SbxError } from '#core/internal/text.js';
import { markReportSeen } from '#core/internal/state.js';
import { collectCommits, readFirstRefs, type Collected } from './collect.js';
import { findHeldCommits, hasCheckBegun, hasScriptEnded, isCommitted, judge, listHostRun } from './judge.js';
import { requestTask, type TaskContext } from './request.js';
import { digestTask, refOf, RESULT_FILES, type Task, type TaskFolders, type TaskReport } from './task.js';

const SCRIPT = inlineFile('./task.sh', import.meta.url);
const SAVE_TIMEOUT_MS = 120_000;
const SUBJECT_LENGTH = 72;
const MAX_NOTES = 100;
const MAX_REFUSALS = 100;

export interface RunTaskOptions extends TaskContext {
  /** The folders end with the pod, so the report must not send its reader there. */
  isInPod?: boolean;
  /** Aborting it ends the sandbox as SIGTERM does. */
  signal?: AbortSignal;
  onUsage?: (usage: NonNullable<RunResult['usage']>) => void;
  onRefusal?: () => void;
  /** Called just before the agent starts. */
  onStart?: () => void;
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
    if (notes.size < MAX_NOTES) notes.add(message.replaceAll(`${clone}/`, ''));
  };
  const preset = await findPreset(task.preset, host);
  const request = await requestTask(task, preset, clone, options, host);
  const before = readFirstRefs(clone);
  const script = ['/bin/sh', '-c', SCRIPT, 'sbx', describeCommit(task)];
  const run = await runSandbox({ ...request, wrapper: [...script, task.check ?? ''] }, result, note, options);
  const runs = [run];
  // Once the check has begun, what is not committed is the check's.
  const wasCutShort = !hasScriptEnded(run) && !hasCheckBegun(run);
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
  const isUnsaved = !(hasCheckBegun(run) || isCommitted(runs.at(-1)!)) || runs.some(findHeldCommits);
  const report: TaskReport = {
    digest: digestTask(task),
    ...judge(task, run, options.signal),
    base: before.get(refOf(task)),
    tip: collected.tip,
    commits: collected.commits,
    seconds: Math.round(performance.now() - started) / 1000,
    usage: run.usage,
    refusals: run.refusals.slice(0, MAX_REFUSALS),
    hostRun: listHostRun(runs),
    madeVersions: loadLedger(join(clone, '.git')),
    isUnsaved,
    notes: [...notes, ...locateOtherWork({ ...collected, isUnsaved }, folders, options.isInPod)],
  };
  saveState(join(result, RESULT_FILES.report), report);
  return report;
}

/** Notes on work that is not on the task's branch. What a pod loses, its publish step reports. */
function locateOtherWork(
  { otherRefs, hasLfsFiles, isUnsaved }: Collected & { isUnsaved: boolean },
  { clone, result }: TaskFolders,
  isInPod = false,
): string[] {
  const notes: string[] = [];
  if (isUnsaved && !isInPod) {
    notes.push(`not all of its work is on its branch. Until it runs again, its files are in ${clone}`);
  }
  if (otherRefs.length > 0) {
    const bundle = isInPod ? `this report's ${RESULT_FILES.bundle}` : join(result, RESULT_FILES.bundle);
    notes.push(`more work is in ${bundle}, as ${abridged(otherRefs, 5)}. git fetch reads that file.`);
  }
  if (hasLfsFiles && !isInPod) {
    const folder = join(result, RESULT_FILES.lfs);
    notes.push(`new Git LFS files are in ${folder}. Copy its content to .git/lfs/objects.`);
  }
  return notes;
}

function describeCommit({ name, prompt }: Task): string {
  const subject = `${name}: ${prompt.trim()}`;
  return subject.length > SUBJECT_LENGTH || subject.includes('\n')
    ? `${name}: work of a task\n\n${prompt}`
    : subject;
}

async function runSandbox(
  request: RunRequest,
  result: string,
  note: (message: string) => void,
  { signal, onUsage, onRefusal, onStart }: RunTaskOptions,
): Promise<RunResult> {
  const backends = openBackends(note);
  let stop = (): void => {};
  const onAbort = (): void => stop();
  signal?.addEventListener('abort', onAbort);
  const output = createWriteStream(join(result, RESULT_FILES.output), { flags: 'a', mode: 0o600 });
  const closed = finished(output).catch((error) => note(`the output was cut: ${messageOf(error)}`));
  let drained: Promise<void> | undefined;
  try {
    const run = await launch(request, backends, {
      errorOutput: output,
      onNotice: note,
      onUsage,
      onRefusal,
      onStart({ warnings, review }) {
        signal?.throwIfAborted();
        if (review) {
          throw new SbxError(
            'unsupported',
            "sbx's state folder ignores case, so a task cannot commit there. Set XDG_STATE_HOME to another.",
          );
        }
        warnings.forEach(note);
        onStart?.();
      },
      connect(_plan, streams) {
        stop = streams.stop;
        streams.input.end();
        streams.output.pipe(output, { end: false });
        // After a full disk, the agent must not wait for ever to write.
        output.on('error', () => streams.output.resume());
        drained = finished(streams.output, { writable: false }).catch(() => {});
      },
    });
    await drained;
    moveLog(run.logFile, join(result, RESULT_FILES.decisions));
    markReportSeen(run.id, request.host);
    if (run.pending) note("the agent's changes to its own project settings are not kept.");
    return run;
  } finally {
    signal?.removeEventListener('abort', onAbort);
    backends.close();
    output.end();
    await closed;
  }
}

/** Left in place, a batch's logs would push those of the user's other runs out of the few that are kept. */
function moveLog(log: string, target: string): void {
  for (const part of [`${log}.1`, log]) {
    appendFileSync(target, lstat(part) ? readFileSync(part) : '', { mode: 0o600 });
  }
  for (const part of [`${log}.1`, log, log.replace(/\.jsonl$/, '.json')]) rmSync(part, { force: true });
}
