import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { withProgress } from '../../host/progress.js';
import { listFolderIfExists } from '../../host/read-file.js';
import { hasFailure, WHOLE_REPOSITORY, type CommitNote } from '../../model/commits.js';
import { SBX_FAILED } from '../../model/exit-status.js';
import type { Host } from '../../model/host.js';
import type { Workspace } from '../../plan/workspace.js';
import { hasCommits } from '../../state/commit-record.js';
import { lockFolder } from '../../state/lock.js';
import { commitsFolderOf } from '../../state/places.js';
import { attempt } from '../../text/errors.js';
import { importCommits } from './import-commits.js';
import { startExchange, type LiveExchange } from './live.js';
import { planCommits } from './plan.js';
import { preparePrivateGit } from './prepare.js';

const importWaiting = (folder: string, host: Host): Promise<CommitNote[]> =>
  withProgress('copying commits out', () =>
    importCommits(folder, host, undefined, `${host.sbx} apply --commits`),
  );

export { collectForReview } from './collect.js';
export { describeCommits } from './report.js';
export { importCommits, planCommits, preparePrivateGit };

/** The sandbox gets a private git folder, whose commits come back. Its files are left to `files`. */
export function createCommitWorkspace(files: Workspace): Workspace {
  let finish: (() => Promise<CommitNote[] | undefined>) | undefined;
  return {
    ...files,
    async arrangePlan(draft, backend, host) {
      const folder = join(commitsFolderOf(draft.project, host), draft.id);
      return files.arrangePlan(planCommits(draft, folder), backend, host);
    },
    async wrapRun(planned, execute) {
      const { plan, request } = planned;
      if (!plan.commit) return files.wrapRun(planned, execute);
      const { folder } = plan.commit;
      const release = await lockFolder(folder, request.host);
      let live: LiveExchange | undefined;
      try {
        await withProgress('preparing git', () => preparePrivateGit(planned, folder));
        // Nobody works in a task's clone meanwhile, so only the end matters.
        if (!request.isClone) live = startExchange(folder, request.host);
        let finishing: Promise<CommitNote[] | undefined> | undefined;
        finish = () => (finishing ??= finishRun(live, folder, request.host));
        const result = await files.wrapRun(planned, execute);
        const commits = await finish();
        if (!commits) return { ...result, status: SBX_FAILED, commits: [noteDeletedFolder(folder)] };
        const status = result.status === 0 && hasFailure(commits) ? SBX_FAILED : result.status;
        return { ...result, status, commits };
      } finally {
        await live?.stop();
        release?.();
        attempt(() => rmdirSync(dirname(folder)));
      }
    },
    async checkHostRunFiles(planned, record) {
      // The check needs the worktrees and submodules in place. It runs whatever happens, and wrapRun throws.
      await finish?.().catch(() => {});
      return files.checkHostRunFiles(planned, record);
    },
  };
}

/** Undefined if the folder of the commits was deleted. */
async function finishRun(
  live: LiveExchange | undefined,
  folder: string,
  host: Host,
): Promise<CommitNote[] | undefined> {
  await live?.stop();
  return hasCommits(folder) ? importWaiting(folder, host) : undefined;
}

const noteDeletedFolder = (folder: string): CommitNote => ({
  ref: WHOLE_REPOSITORY,
  outcome: 'failed',
  why: `${folder} was deleted during the run, with any commits in it. The project's files are as the sandbox left them.`,
});

/** Imports the commits of this project's runs that were killed, or whose import failed. */
export async function recoverCommits(project: string, host: Host): Promise<CommitNote[]> {
  const all = commitsFolderOf(project, host);
  const notes: CommitNote[] = [];
  for (const id of listFolderIfExists(all).sort()) {
    const release = await lockFolder(join(all, id), host);
    if (release) notes.push(...(await importWaiting(join(all, id), host).finally(release)));
  }
  attempt(() => rmdirSync(all));
  return notes;
}
