import { chmodSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf } from '../errors.js';
import { attempt, lstat } from '../host/files.js';
import { ancestors, isWithin } from '../host/paths.js';
import type { HostRunFinding } from './host-run.js';
import { defuse, restoreLink, type SetAside, type Shelf } from './set-aside.js';

/** A host-run file that appeared or changed during a run. */
export interface HostRunChange {
  path: string;
  change: 'new' | 'changed';
  why: string;
  setAside: SetAside[];
  /** Why it is still in place, when it should have been set aside. */
  failure?: string;
}

type Earlier = Pick<HostRunFinding, 'path'> & Partial<HostRunFinding>;

/** Compares the host-run files before and after a run, and sets aside the new ones that cannot wait. */
export function settleChanges(before: Earlier[], after: HostRunFinding[], shelf: Shelf): HostRunChange[] {
  const known = new Map(before.map((finding) => [finding.path, finding]));
  const remaining = new Set(after.map(({ path }) => path));
  const appeared = after.flatMap((finding): HostRunChange[] => {
    const { path, kind, fingerprint, link } = finding;
    const earlier = known.get(path);
    if (earlier && (earlier.fingerprint ?? fingerprint) === fingerprint) return [];
    const why = earlier?.why ?? finding.why;
    const change = { path, why, change: earlier ? 'changed' : 'new', setAside: [] } satisfies HostRunChange;
    // No mount can hold a link in place.
    const formerLink = earlier?.link !== link && earlier?.link;
    if (kind === 'unchecked' || (earlier && !formerLink)) return [change];
    try {
      unlock(path, shelf.project);
      return [
        { ...change, setAside: formerLink ? restoreLink(path, formerLink, shelf) : defuse(finding, shelf) },
      ];
    } catch (error) {
      return [{ ...change, failure: messageOf(error) }];
    }
  });
  // A manifest that lost its `sbx` key, or a config whose link is gone, no longer restricts the next run.
  const lost = before
    .filter(({ path, fingerprint }) => fingerprint && !remaining.has(path))
    .filter(
      ({ path, link }) => link || (basename(path) === 'package.json' && lstat(join(shelf.project, path))),
    )
    .map(({ path, why = '' }): HostRunChange => ({ path, why, change: 'changed', setAside: [] }));
  return [...appeared, ...lost].sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** The sandbox may have made the folders read-only, to keep what it planted in place. */
function unlock(path: string, project: string): void {
  const absolute = join(project, path);
  const folders = [...ancestors(absolute).reverse(), absolute, join(absolute, 'hooks')];
  for (const folder of folders.filter((each) => isWithin(each, project))) {
    const stats = lstat(folder);
    if (!stats?.isDirectory()) return;
    if ((stats.mode & 0o700) !== 0o700) attempt(() => chmodSync(folder, stats.mode | 0o700));
  }
}
