import { relative, resolve } from 'node:path';
import { collectFoldersAbove } from '../../host/names.js';
import { realPath } from '../../host/paths.js';
import type { Host } from '../../model/host.js';
import { ancestors, isWithin } from '../../model/paths.js';
import { SbxError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import type { Change, Review } from './record.js';

type Named = Pick<Change, 'path'>;
type Listed<T> = Pick<Review, 'project'> & { changes: T[] };

/** The pending changes at or below the paths that the user named. No path means all. */
export function selectChanges<T extends Named>(review: Listed<T>, paths: string[], host: Host): T[] {
  const refuse = (path: string): string =>
    `nothing is pending at ${quoted(path)}. To list what is: ${host.sbx} diff --stat`;
  return matchChanges(review, paths, host, refuse);
}

/** As `selectChanges`, where a path may also name one of the protected files that wait beside the review. */
export function selectWithWaiting<T extends Named>(
  { project, changes }: Listed<Change>,
  waiting: T[],
  paths: string[],
  host: Host,
): { changes: Change[]; waiting: T[] } {
  const chosen = new Set(selectChanges({ project, changes: [...changes, ...waiting] }, paths, host));
  return {
    changes: changes.filter((each) => chosen.has(each)),
    waiting: waiting.filter((each) => chosen.has(each)),
  };
}

/** `refuse` words the error for a path that matches no change. */
export function matchChanges<T extends Named>(
  { project, changes }: Listed<T>,
  paths: string[],
  host: Host,
  refuse: (path: string) => string,
): T[] {
  if (paths.length === 0) return changes;
  const chosen = new Set<T>();
  for (const given of paths) {
    const absolute = resolve(isWithin(host.cwd, project) ? host.cwd : project, given);
    // The way to the project may lead through a link. Links inside it are names like any other.
    const root = [...ancestors(absolute).reverse(), absolute].find((folder) => realPath(folder) === project);
    const wanted = relative(root ?? project, absolute);
    const matching = changes.filter(
      ({ path }) => wanted === '' || isWithin(path, wanted) || isWithin(printable(path), wanted),
    );
    if (matching.length === 0) throw new SbxError('bad-input', refuse(given));
    for (const change of matching) chosen.add(change);
  }
  return changes.filter((change) => chosen.has(change));
}

/** Adds the new folders that the chosen paths lie in. */
export function withNewFolders(all: Change[], chosen: Change[]): Change[] {
  const needed = collectFoldersAbove(chosen.filter(({ now }) => now));
  const named = new Set(chosen);
  return all.filter((change) => named.has(change) || (needed.has(change.path) && change.was !== 'folder'));
}

/** The removals of folders that cannot happen while these paths stay as they are. */
export function findRemovalsAbove(all: Change[], staying: Change[]): Change[] {
  const folders = collectFoldersAbove(staying);
  return all.filter(({ path, now }) => folders.has(path) && now !== 'folder');
}

/** Leaves out each new or deleted folder that the changes in it already imply. */
export function omitImpliedFolders(changes: Change[]): Change[] {
  const holders = collectFoldersAbove(changes);
  return changes.filter(({ path, was, now }) => (was && now) || !holders.has(path));
}

export function omitChanges(changes: Change[], others: Change[]): Change[] {
  const dropped = new Set(others);
  return changes.filter((change) => !dropped.has(change));
}
