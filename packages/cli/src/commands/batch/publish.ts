import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { addToLedger } from '#core/internal/batch.js';
import { lstat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { loadState } from '#core/internal/state.js';
import { quoted, SbxError } from '#core/internal/text.js';
import { pushRef } from './remote.js';
import { git, type SourceRepository } from './repository.js';
import { branchOf, refOf, RESULT_FILES, type Task, type TaskReport } from './task.js';

/** As in a fetch, little is stored as loose objects: a pack for each task would slow every git command. */
const MAX_UNPACKED_BYTES = 1_000_000;

export const loadReport = (result: string): TaskReport | undefined =>
  loadState<TaskReport>(join(result, RESULT_FILES.report));

export interface PublishOptions {
  /** The tips that earlier runs of this task gave its branch. A branch that is anywhere else is never moved. */
  replaces: string[];
  /** Also push it to the repository's `origin`. */
  push?: boolean;
  signal?: AbortSignal;
}

/** A task's last step: makes its branch in a repository from the result folder alone. It is harmless to repeat. */
export async function publishTask(
  task: Task,
  result: string,
  target: SourceRepository,
  host: Host,
  { replaces, push, signal }: PublishOptions,
): Promise<void> {
  const { tip, madeVersions = [] } = loadReport(result) ?? {};
  if (!tip) return;
  const ref = refOf(task);
  const current = await refuseTakenBranch(task, target, replaces, host, tip);
  if (current !== tip) {
    await storeObjects(join(result, RESULT_FILES.bundle), target, host);
    addToLedger(target.commonFolder, madeVersions);
    // With the old value, this fails if another batch or the user got there first.
    await git(host, target.path, [
      'update-ref',
      '--create-reflog',
      '-m',
      'sbx batch',
      ref,
      tip,
      current ?? '',
    ]);
  }
  if (!push) return;
  if (lstat(join(result, RESULT_FILES.lfs))) {
    throw new SbxError(
      'unsupported',
      `${branchOf(task)} has new Git LFS files, which sbx cannot push. Push it yourself.`,
    );
  }
  await pushRef(target, { ref, tip, replaces, signal }, host);
}

async function storeObjects(bundle: string, { path }: SourceRepository, host: Host): Promise<void> {
  if ((lstat(bundle)?.size ?? 0) > MAX_UNPACKED_BYTES) {
    await git(host, path, ['bundle', 'unbundle', bundle]);
    return;
  }
  // A bundle is a header, an empty line and a pack.
  const bytes = readFileSync(bundle);
  await git(host, path, ['unpack-objects', '-q', '--strict'], bytes.subarray(bytes.indexOf('\n\n') + 2));
}

/** Throws unless the task may set its branch, or it is at `tip` already. Returns where it is. */
export async function refuseTakenBranch(
  task: Task,
  { path }: SourceRepository,
  replaces: string[],
  host: Host,
  tip?: string,
): Promise<string | undefined> {
  const own = refOf(task);
  // The pattern also matches what lies below the name. The second matches only a branch called sbx.
  const query = [
    'for-each-ref',
    '--format=%(refname) %(objectname) %(worktreepath)',
    own,
    'refs/heads/sb[x]',
  ];
  const [, ref, current, checkout] = /^(\S+) (\w+) ?(.*)/.exec(await git(host, path, query)) ?? [];
  if (!ref || !current) return undefined;
  const refuse = (problem: string): SbxError => new SbxError('bad-input', problem);
  const branch = branchOf(task);
  if (ref !== own) {
    throw refuse(
      `the branch ${quoted(ref.replace('refs/heads/', ''))} is in the way of ${branch}. Rename it.`,
    );
  }
  if (current === tip) return current;
  if (!replaces.includes(current)) {
    const problem =
      replaces.length > 0 ? 'has moved since this task made it' : 'exists, and this task did not make it';
    throw refuse(`${branch} ${problem}. Rename or delete the branch, or rename the task.`);
  }
  if (checkout) {
    throw refuse(`${branch} is checked out in ${quoted(checkout)}. Switch to another branch there.`);
  }
  return current;
}
