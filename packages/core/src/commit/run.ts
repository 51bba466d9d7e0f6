import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../host/files.js';
import { listFolderIfExists } from '../host/read-file.js';
import type { Host } from '../host/host.js';
import type { Prepared } from '../plan/build.js';
import { lockFolder } from '../host/lock.js';
import { commitsFolderOf } from '../run/places.js';
import type { RunResult } from '../run/result.js';
import { landCommits } from './land.js';
import { preparePrivateGit } from './prepare.js';
import { hasCommits, hasFailure, type CommitNote } from './record.js';

const landWaiting = (folder: string, host: Host): Promise<CommitNote[]> =>
  landCommits(folder, host, undefined, `${host.sbx} apply --commits`);

/** Runs with a private git folder, and then brings its commits into the user's repository. */
export async function runCommitting(
  prepared: Prepared,
  folder: string,
  run: (prepared: Prepared) => Promise<RunResult>,
): Promise<RunResult> {
  const { host } = prepared.request;
  const release = await lockFolder(folder, host);
  try {
    await preparePrivateGit(prepared, folder);
    const result = await run(prepared);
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
