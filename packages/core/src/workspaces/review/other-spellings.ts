import { setTimeout as sleep } from 'node:timers/promises';
import { foldCase } from '../../host/letter-case.js';
import { joinRelative, foldersAbove, parentOf } from '../../host/names.js';
import type { Change } from './record.js';
import { findEntry, listNames } from '../../host/tree.js';
import { printable } from '../../text/printable.js';

/**
 * Marks the changes that would write a hidden or read-only path. A copy tells `.GIT` from `.git`, so the sandbox can
 * make the first beside the second, but a project that ignores case takes the two for one.
 */
export function markOtherSpellings(changes: Change[], project: string, covered: string[]): Change[] {
  const byFoldedPath = new Map(covered.map((path) => [foldCase(path), path]));
  const inodeOf = (path: string): number | undefined => findEntry(project, path)?.stats.ino;
  // Windows also drops a final dot or space, and has short names such as GIT~1, which only the inode gives away.
  const protectedAs = (path: string): string | undefined =>
    byFoldedPath.get(foldCase(path).replace(/[. ](?=[. ]*(\/|$))/g, '')) ??
    (path.includes('~') ? covered.find((other) => inodeOf(other) === inodeOf(path)) : undefined);
  const isUnlisted = (path: string): boolean => !isListed(project, path);

  const spellings = new Map<string, string>();
  for (const { path, was, base, spells } of changes) {
    // It is new in the copy, yet the project has it.
    const target = spells ?? (base === '' && was ? protectedAs(path) : undefined);
    if (target && (spells || [path, ...foldersAbove(path)].some(isUnlisted))) spellings.set(path, target);
  }
  if (spellings.size === 0) return changes;
  return changes.map((change) => {
    const spells = [change.path, ...foldersAbove(change.path)]
      .map((path) => spellings.get(path))
      .find(Boolean);
    if (!spells) return change;
    return { ...change, spells, hostRun: `another spelling of the protected ${printable(spells)}` };
  });
}

const LONGEST_CACHE_MS = 3000;

/**
 * After `a.txt` is deleted, a share may go on answering for `A.txt` from its cache. Waits that out, so that a rename
 * from one to the other is not taken for a conflict.
 */
export async function waitForFreedNames(project: string, chosen: Change[], deleted: Change[]): Promise<void> {
  const freed = new Set(deleted.map(({ path }) => foldCase(path)));
  const deadline = Date.now() + LONGEST_CACHE_MS;
  for (const { path } of chosen.filter((change) => change.now && freed.has(foldCase(change.path)))) {
    while (Date.now() < deadline && findEntry(project, path) && !isListed(project, path)) await sleep(50);
  }
}

const isListed = (project: string, path: string): boolean =>
  listNames(project, parentOf(path)).some((name) => joinRelative(parentOf(path), name) === path);
