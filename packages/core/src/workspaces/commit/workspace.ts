import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { listFolderIfExists } from '../../host/read-file.js';
import { hasFailure, type CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import type { RunResult } from '../../model/result.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import type { Workspace } from '../../plan/workspace.js';
import { hasCommits } from '../../state/commit-record.js';
import { lockFolder } from '../../state/lock.js';
import { commitsFolderOf } from '../../state/places.js';
import { attempt } from '../../text/errors.js';
import { landCommits } from './land.js';
import { planCommits } from './plan.js';
import { preparePrivateGit } from './prepare.js';

const landWaiting = (folder: string, host: Host): Promise<CommitNote[]> =>
  landCommits(folder, host, undefined, `${host.sbx} apply --commits`);

export { collectForReview } from './collect.js';
export { describeCommits } from './report.js';
export { landCommits, planCommits, preparePrivateGit };

/** The sandbox gets a private git folder, whose commits come back. Its files are left to `files`. */
export const createCommitWorkspace = (files: Workspace): Workspace => ({
  ...files,
  async arrangePlan(draft, backend, host) {
    const folder = join(commitsFolderOf(draft.project, host), draft.id);
    return files.arrangePlan(planCommits(draft, folder), backend, host);
  },
  wrapRun(planned, execute) {
    const { commit } = planned.plan;
    const run = (): Promise<RunResult> => files.wrapRun(planned, execute);
    return commit ? runCommitting(planned, commit.folder, run) : run();
  },
});

async function runCommitting(
  planned: PlannedRun,
  folder: string,
  run: () => Promise<RunResult>,
): Promise<RunResult> {
  const { host } = planned.request;
  const release = await lockFolder(folder, host);
  try {
    await preparePrivateGit(planned, folder);
    const result = await run();
    if (!hasCommits(folder)) return { ...result, status: 125, commits: [noteDeletedFolder(folder)] };
    const commits = await landWaiting(folder, host);
    const status = result.status === 0 && hasFailure(commits) ? 125 : result.status;
    return { ...result, status, commits };
  } finally {
    release?.();
    attempt(() => rmdirSync(dirname(folder)));
  }
}

const noteDeletedFolder = (folder: string): CommitNote => ({
  ref: 'the repository',
  outcome: 'failed',
  why: `${folder} was deleted during the run, with any commits in it. The project's files are as the sandbox left them.`,
});

/** Lands the commits of this project's runs that were killed, or whose landing failed. */
export async function recoverCommits(project: string, host: Host): Promise<CommitNote[]> {
  const all = commitsFolderOf(project, host);
  const notes: CommitNote[] = [];
  for (const id of listFolderIfExists(all).sort()) {
    const release = await lockFolder(join(all, id), host);
    if (release) notes.push(...(await landWaiting(join(all, id), host).finally(release)));
  }
  attempt(() => rmdirSync(all));
  return notes;
}
