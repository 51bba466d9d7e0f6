import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { git } from './repository.js';
import { refOf, RESULT_FILES, type Task, type TaskFolders } from './task.js';

// The clone's git folder is sbx's own: the sandbox had a private one, from which only checked objects and refs came.

type Refs = Map<string, string>;

/** Where task.sh leaves the commit that the check began on. No task can have this name. */
export const CHECKED_REF = 'refs/heads/sbx/+checked';

function parseRefs(listing: string): Refs {
  const lines = listing.trimEnd().split('\n');
  return new Map(lines.map((line) => line.split(' ').reverse() as [ref: string, id: string]));
}

/** A new clone has all its refs in this file. */
export const readFirstRefs = (clone: string): Refs =>
  parseRefs(readFileSync(join(clone, '.git/packed-refs'), 'utf8'));

export interface Collected {
  tip?: string;
  commits: number;
  /** The refs that the bundle has besides the task's branch. */
  otherRefs: string[];
  hasLfsFiles: boolean;
}

/** Bundles the commits that the run added: those where it ended as the task's branch, and any others beside it. */
export async function collectCommits(
  task: Task,
  { clone, result }: TaskFolders,
  before: Refs,
  host: Host,
): Promise<Collected> {
  const after = parseRefs(await git(host, clone, ['show-ref', '--head']));
  const own = refOf(task);
  const base = before.get(own) ?? '';
  const tip = after.get(CHECKED_REF) ?? after.get('HEAD') ?? after.get(own) ?? base;
  const countNew = async (id: string): Promise<number> =>
    id === base ? 0 : Number(await git(host, clone, ['rev-list', '--count', id, `^${base}`]));
  const commits = await countNew(tip);
  // The agent may have left the task's branch for another, or the check may have moved it.
  const left = after.get(own) ?? tip;
  if (left !== tip) {
    after.set(`${own}-left`, left);
    await git(host, clone, ['update-ref', '--stdin'], `update ${own} ${tip}\nupdate ${own}-left ${left}\n`);
  } else if (!after.has(own)) await git(host, clone, ['update-ref', own, tip]);
  const otherRefs: string[] = [];
  for (const [ref, id] of after) {
    if (['HEAD', own, 'refs/sbx/replaced'].includes(ref) || id === before.get(ref) || id === tip) continue;
    if (await git(host, clone, ['rev-list', '--max-count=1', id, `^${tip}`, `^${base}`])) otherRefs.push(ref);
  }
  const bundle = join(result, RESULT_FILES.bundle);
  const bundled = [...(commits > 0 ? [own] : []), ...otherRefs];
  if (bundled.length > 0) {
    await git(host, clone, ['bundle', 'create', '--quiet', bundle, ...bundled, `^${base}`]);
  }
  const lfs = join(clone, '.git/lfs/objects');
  const hasLfsFiles = listFolder(lfs).length > 0;
  if (hasLfsFiles) cpSync(lfs, join(result, RESULT_FILES.lfs), { recursive: true });
  return { tip: commits > 0 ? tip : undefined, commits, otherRefs, hasLfsFiles };
}
