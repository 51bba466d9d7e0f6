import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { flushFile } from '../../host/content.js';
import { listFolder, lstat, removeTree } from '../../host/files.js';
import { withProgress } from '../../host/progress.js';
import type { EntryKind } from '../../host/tree.js';
import type { HostRunFile } from '../../model/host-run.js';
import { forgetCommits, hasCommits, heldCommitsOf } from '../../state/commit-record.js';
import { loadState, saveState } from '../../state/stored.js';
import { attempt, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';

/** The base of a path that the user changed while the sandbox had it. No stamp equals it. */
export const STALE = 'stale';

/** One path that the sandbox left different from the project. */
export interface Change {
  path: string;
  /** Missing for a new path. */
  was?: EntryKind;
  /** Missing for a deleted path. */
  now?: EntryKind;
  /** The stamp of the project's version that the sandbox started from. */
  base: string;
  /** That version's digest, so that writing the same content again is no conflict. */
  baseDigest?: string;
  /** That version's change time, which reveals an edit that kept the size and the modification time. */
  baseCtime?: number;
  /** Why the host would run it. */
  hostRun?: string;
  /** The hidden or read-only path that this is another spelling of. Such a change is never applied. */
  spells?: string;
  ignored?: boolean;
}

export const byPath = (a: Change, b: Change): number => (a.path < b.path ? -1 : 1);

/** A run whose changes have not been listed yet, because it still lasts or was killed. */
export interface OpenRun {
  method: 'overlay' | 'copy';
  since: number;
  /** Paths that mounts kept the sandbox from writing, and those below them that it could write. */
  covered: string[];
  uncovered: string[];
  hostRunFiles: HostRunFile[];
}

export interface ReviewRecord {
  project: string;
  /** Of the project's folder, to find it again after a rename. */
  identity?: string;
  /** The id of the run whose folder holds the new content. */
  layer: string;
  open?: OpenRun;
  isApplying?: boolean;
  /** No run with a review added to it: it holds an agent's changes to its project settings. */
  holdsOnlySettings?: boolean;
  /** Some changes were discarded, so commits that hold them must not be imported. */
  hasDiscards?: boolean;
}

export interface Review extends ReviewRecord {
  folder: string;
  /** Sorted by path. */
  changes: Change[];
}

type Place = Pick<Review, 'folder' | 'layer'>;

export const inLayer = ({ folder, layer }: Place, name: string): string => join(folder, layer, name);
export const treeOf = (review: Place): string => inLayer(review, 'tree');
export { heldCommitsOf };
export const hasHeldCommits = (folder: string): boolean => hasCommits(heldCommitsOf(folder));

const recordIn = (folder: string): string => join(folder, 'review.json');

export const loadList = <T>(file: string): T[] | undefined => loadState<{ list: T[] }>(file)?.list;

export const hasRecord = (folder: string): boolean => lstat(recordIn(folder)) !== undefined;
export const loadRecord = (folder: string): ReviewRecord | undefined =>
  loadState<ReviewRecord>(recordIn(folder));
export const saveRecord = (folder: string, record: ReviewRecord): void => saveState(recordIn(folder), record);

export function loadReview(folder: string): Review | undefined {
  if (!hasRecord(folder)) return undefined;
  const record = loadRecord(folder);
  const changes = record && loadList<Change>(inLayer({ ...record, folder }, 'changes.json'));
  if (changes) return { ...record, folder, changes };
  const advice = 'Copy what you need from the tree folder in it, then delete it.';
  throw new SbxError(
    'setup-failed',
    `the list of pending changes in ${quoted(folder)} is damaged. ${advice}`,
  );
}

export function saveReview({ folder, changes, ...record }: Review): void {
  const list = inLayer({ ...record, folder }, 'changes.json');
  saveState(list, { list: changes });
  // Flush the list first, or a power cut could leave a record without one. An empty list holds no work.
  if (changes.length > 0) flushFile(list);
  saveRecord(folder, record);
}

/** Saves a review, or removes it once nothing is pending. */
export function closeReview(review: Review, remove?: (folder: string) => void): void {
  if (review.changes.length > 0 || hasHeldCommits(review.folder)) saveReview(review);
  else removeReview(review.folder, remove);
}

export function removeReview(folder: string, remove: (folder: string) => void = removeTree): void {
  // Remove the records first, so that a review that is half removed cannot be applied.
  forgetCommits(heldCommitsOf(folder));
  rmSync(recordIn(folder), { force: true });
  withProgress("removing the review's files", () => attempt(() => remove(folder)));
}

export function removeOlderLayers({ folder, layer }: Place): void {
  const older = listFolder(folder).filter((name) => /^\d/.test(name) && name !== layer);
  for (const name of older) attempt(() => removeTree(join(folder, name)));
}
