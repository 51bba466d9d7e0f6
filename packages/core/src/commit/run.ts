import { rmdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, listFolder } from '../host/files.js';
import type { Host } from '../host/host.js';
import type { Prepared } from '../plan/build.js';
import { lock } from '../review/lock.js';
import { commitsFolderOf } from '../run/places.js';
import type { RunResult } from '../run/result.js';
import { landCommits } from './land.js';
import { prepare } from './prepare.js';
import type { CommitNote } from './record.js';

/** Runs with a private git folder, and then brings its commits into the user's repository. */
export async function runCommitting(
  prepared: Prepared,
  folder: string,
  run: (prepared: Prepared) => Promise<RunResult>,
): Promise<RunResult> {
  const { host } = prepared.request;
  const release = await lock(folder, host);
  try {
    await prepare(prepared.plan, folder, host);
    const result = await run(prepared);
    return { ...result, commits: await landCommits(folder, host) };
  } finally {
    release?.();
    attempt(() => rmdirSync(dirname(folder)));
  }
}

/** Lands the commits of this project's runs that ended before they could. */
export async function recoverCommits(project: string, host: Host): Promise<CommitNote[]> {
  const all = commitsFolderOf(project, host);
  const notes: CommitNote[] = [];
  for (const id of listFolder(all).sort()) {
    const release = await lock(join(all, id), host);
    if (release) notes.push(...(await landCommits(join(all, id), host).finally(release)));
  }
  attempt(() => rmdirSync(all));
  return notes;
}
