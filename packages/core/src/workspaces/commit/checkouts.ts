import { join } from 'node:path';
import type { Checkout, CommitRecord } from '../../state/commit-record.js';
import { openGit, readUserRefs } from './git.js';
import type { GitSync } from './update.js';

/** The sync as it looks from another worktree. */
export async function viewCheckout(sync: GitSync, { gitFolder, path }: Checkout): Promise<GitSync> {
  const { record, end, folder, host } = sync;
  const { project, repository, start } = record;
  const view: CommitRecord = {
    ...record,
    repository: {
      ...repository,
      workTree: join(project, path),
      gitFolder: join(repository.commonFolder, gitFolder),
    },
    start: { ...start, head: start.heads?.[gitFolder] ?? {} },
    unfinished: undefined,
  };
  const git = openGit(view, folder, host);
  const head = end.heads?.[gitFolder] ?? view.start.head;
  return { ...sync, git, record: view, end: { ...end, head }, user: await readUserRefs(git) };
}
