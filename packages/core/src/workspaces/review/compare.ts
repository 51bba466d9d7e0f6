import { areAlike, digestEntry, isAtBase, stampEntry } from '../../host/content.js';
import { collectFoldersAbove, foldersAbove, parentOf } from '../../host/names.js';
import { findEntry, type EntryKind, type TreeEntry } from '../../host/tree.js';
import { isWithin } from '../../model/paths.js';
import { attempt } from '../../text/errors.js';
import { detectMovedFolders } from './moved-folders.js';
import { byPath, STALE, treeOf, type Change, type OpenRun, type Review } from './record.js';

/** Paths that may have changed, each with its entry in the layer and, where it is known, its base. */
export type Touched = Map<string, { entry?: TreeEntry; base?: string }>;

/** Holds the change time, which no process can set back, so an edit cannot pass for the original. */
export const stampCopy = (entry: TreeEntry): string =>
  entry.kind === 'folder' ? stampEntry(entry) : `${stampEntry(entry)}:${entry.stats.ctimeMs}`;

/** Returns a test for the paths that the sandbox could not write. */
export function compileCoverTest({ covered, uncovered }: OpenRun): (path: string) => boolean {
  const mounts = new Set(covered);
  return (path) => {
    if (uncovered.some((writable) => isWithin(writable, path))) return false;
    const nearest = [path, ...foldersAbove(path)].find(
      (step) => mounts.has(step) || uncovered.includes(step),
    );
    return nearest !== undefined && mounts.has(nearest);
  };
}

/** Pipes, sockets and devices are never carried over. */
const kindOf = (entry: TreeEntry | undefined): EntryKind | undefined =>
  entry?.kind === 'whiteout' || entry?.kind === 'special' ? undefined : entry?.kind;

/** Keeps the touched paths that differ from the project, and notes which version each started from. */
export function compareWithProject(review: Review, open: OpenRun, touched: Touched): Change[] {
  const { project } = review;
  const earlier = new Map(review.changes.map((change) => [change.path, change]));
  const holdsEarlier = collectFoldersAbove(review.changes);
  const isCovered = compileCoverTest(open);

  const wasOutOfSight = (path: string): boolean =>
    holdsEarlier.has(path) ||
    foldersAbove(path).some((folder) => earlier.has(folder) && earlier.get(folder)?.now !== 'folder');
  const wasMoved = detectMovedFolders(review, open.since);
  const wasWritten = (own: TreeEntry | undefined): boolean =>
    own !== undefined && own.kind !== 'folder' && own.stats.ctimeMs >= open.since;
  // An overlay takes no snapshot of files, so the change time tells whether the user wrote one during the run.
  const inferBase = (path: string, own: TreeEntry | undefined, now: EntryKind | undefined): string => {
    if (!own) return '';
    if (own.kind === 'folder') return now !== 'folder' && wasMoved(path) ? STALE : stampEntry(own);
    return wasWritten(own) || wasOutOfSight(path) || wasMoved(parentOf(path)) ? STALE : stampEntry(own);
  };

  const changes: Change[] = [];
  for (const [path, { entry, base: known }] of touched) {
    const before = earlier.get(path);
    if (!before && isCovered(path)) continue;
    const [own, now] = [findEntry(project, path), kindOf(entry)];
    const copied = known && wasWritten(own) ? STALE : known;
    const base = before?.base ?? copied ?? inferBase(path, own, now);
    // On a disk that ignores case, a file renamed from A to a would otherwise look unchanged.
    const isNew = base === '' && now !== undefined;
    if (!isNew && areAlike(path, [project, own], [treeOf(review), now && entry])) continue;
    const baseCtime = before ? before.baseCtime : own?.stats.ctimeMs;
    // Deleted files are not read, unless removing another name of the same file could alter its change time.
    const needsDigest = own !== undefined && (now !== undefined || own.stats.nlink > 1);
    const canDigest = needsDigest && isAtBase(own, { base, baseCtime });
    const baseDigest =
      before?.baseDigest ?? (canDigest ? attempt(() => digestEntry(project, path, own)) : undefined);
    changes.push({ path, was: own && (kindOf(own) ?? 'file'), now, base, baseDigest, baseCtime });
  }
  return changes.sort(byPath);
}
