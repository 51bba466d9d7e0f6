import { attempt } from '../host/files.js';
import { isWithin } from '../host/paths.js';
import { areAlike, digestOf, isAtBase, stampOf } from './content.js';
import { detectMovedFolders } from './moved-folders.js';
import { collectFoldersAbove, foldersAbove, parentOf } from './names.js';
import { STALE, treeOf, type Change, type OpenRun, type Review } from './record.js';
import { lookUp, type Entry, type Kind } from './tree.js';

/** Paths that may have changed, each with its entry in the layer and, where it is known, its base. */
export type Touched = Map<string, { entry?: Entry; base?: string }>;

/** Returns a test for the paths that the sandbox could not write. */
export function coverOf({ covered, uncovered }: OpenRun): (path: string) => boolean {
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
const kindOf = (entry: Entry | undefined): Kind | undefined =>
  entry?.kind === 'whiteout' || entry?.kind === 'special' ? undefined : entry?.kind;

/** Keeps the touched paths that differ from the project, and notes which version each started from. */
export function compare(review: Review, open: OpenRun, touched: Touched): Change[] {
  const { project } = review;
  const earlier = new Map(review.changes.map((change) => [change.path, change]));
  const holdsEarlier = collectFoldersAbove(review.changes);
  const isCovered = coverOf(open);

  const wasOutOfSight = (path: string): boolean =>
    holdsEarlier.has(path) ||
    foldersAbove(path).some((folder) => earlier.has(folder) && earlier.get(folder)?.now !== 'folder');
  const wasMoved = detectMovedFolders(review, open.since);
  const wasWritten = (own: Entry | undefined): boolean =>
    own !== undefined && own.kind !== 'folder' && own.stats.ctimeMs >= open.since;
  // An overlay takes no snapshot of files, so the change time tells whether the user wrote one during the run.
  const inferBase = (path: string, own: Entry | undefined, now: Kind | undefined): string => {
    if (!own) return '';
    if (own.kind === 'folder') return now !== 'folder' && wasMoved(path) ? STALE : stampOf(own);
    return wasWritten(own) || wasOutOfSight(path) || wasMoved(parentOf(path)) ? STALE : stampOf(own);
  };

  const changes: Change[] = [];
  for (const [path, { entry, base: known }] of touched) {
    const before = earlier.get(path);
    if (!before && isCovered(path)) continue;
    const [own, now] = [lookUp(project, path), kindOf(entry)];
    const copied = known && wasWritten(own) ? STALE : known;
    const base = before?.base ?? copied ?? inferBase(path, own, now);
    // Where case does not count, a file renamed from A to a finds itself in the project.
    const isNew = base === '' && now !== undefined;
    if (!isNew && areAlike(path, [project, own], [treeOf(review), now && entry])) continue;
    const baseCtime = before ? before.baseCtime : own?.stats.ctimeMs;
    // Deleted files are not read, unless removing another name of the same file could alter its change time.
    const needsDigest = own !== undefined && (now !== undefined || own.stats.nlink > 1);
    const canDigest = needsDigest && isAtBase(own, { base, baseCtime });
    const baseDigest =
      before?.baseDigest ?? (canDigest ? attempt(() => digestOf(project, path, own)) : undefined);
    changes.push({ path, was: own && (kindOf(own) ?? 'file'), now, base, baseDigest, baseCtime });
  }
  return changes.sort((a, b) => (a.path < b.path ? -1 : 1));
}
