import { join } from 'node:path';
import type { Checkout, CommitRecord } from '../../state/commit-record.js';
import { openGit, readUserRefs } from './git.js';
import type { Landing } from './update.js';

/** The landing as it looks from another worktree. */
export async function viewCheckout(landing: Landing, { gitFolder, path }: Checkout): Promise<Landing> {
  const { record, end, folder, host } = landing;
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
  return { ...landing, git, record: view, end: { ...end, head }, user: await readUserRefs(git) };
}
