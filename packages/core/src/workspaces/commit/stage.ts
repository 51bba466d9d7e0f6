import { utimesSync } from 'node:fs';
import { stat } from '../../host/files.js';
import type { Git } from './git.js';

export const GITLINK = '160000';

/** One path of a raw diff, with a mode for each parent. */
export interface TreeChange {
  /** One character for each byte. */
  path: string;
  oldModes: string[];
  mode: string;
  id: string;
}

/** Reads the output of `diff-tree -r -z`, for merges too. */
function parseTreeChanges(output: string): TreeChange[] {
  return [...output.matchAll(/(:+)([^\0]+)\0([^\0]+)\0/g)].map(([, colons = '', summary = '', path = '']) => {
    const fields = summary.split(' ');
    const parents = colons.length;
    return { path, oldModes: fields.slice(0, parents), mode: fields[parents] ?? '', id: fields.at(-2) ?? '' };
  });
}

const DIFF_TREE = ['diff-tree', '-r', '-z', '--no-renames', '--ignore-submodules=none'];

export const isNewGitlink = ({ mode, oldModes }: TreeChange): boolean =>
  mode === GITLINK && !oldModes.includes(GITLINK);

export async function listChangesBetween(git: Git, from?: string, to?: string): Promise<TreeChange[]> {
  if (from === to) return [];
  const empty = from && to ? '' : (await git(['hash-object', '-t', 'tree', '--stdin'])).trim();
  return parseTreeChanges(await git([...DIFF_TREE, from ?? empty, to ?? empty]));
}

/** What the commits change, each against all of its parents. `commits` has an id on each line. */
export const listChangesIn = async (git: Git, commits: string, paths: string[] = []): Promise<TreeChange[]> =>
  parseTreeChanges(
    await git([...DIFF_TREE, '--stdin', '--root', '-c', '--raw', '--no-commit-id', '--', ...paths], commits),
  );

/** Brings an index from one commit to another. What is staged at other paths stays. */
export async function moveIndex(git: Git, index: string, from?: string, to?: string): Promise<void> {
  // With a gitlink in the index, git status would enter that folder and obey the config in it.
  const changes = (await listChangesBetween(git, from, to)).filter((change) => !isNewGitlink(change));
  if (changes.length === 0) return;
  const entries = changes.map(({ mode, id, path }) => `${mode} ${id}\t${path}\0`);
  await keepIndexTime(index, () => git(['update-index', '-z', '--index-info'], entries.join('')));
}

/** Git rereads files that are no older than the index. A newer index would hide an edit made in that same second. */
export async function keepIndexTime(index: string, update: () => Promise<unknown>): Promise<void> {
  const written = stat(index)?.mtime;
  await update();
  if (written) utimesSync(index, written, written);
}
