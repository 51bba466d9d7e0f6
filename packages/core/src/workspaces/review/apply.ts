import { unlinkSync } from 'node:fs';
import { encodePath } from '../../host/names.js';
import { withProgress } from '../../host/progress.js';
import { ifPresent, withConfinedPath } from '../../host/tree.js';
import type { CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import { errnoOf, messageOf, SbxError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { removeExpiredBackups, startBackup, type Backup } from './backup.js';
import { explainFullDisk } from './full-disk.js';
import type { HeldCommits } from './held-commits.js';
import { checkChange, writeChange } from './write-change.js';
import { addNewFiles, isNewFile, planBatches } from './new-files.js';
import { waitForFreedNames } from './other-spellings.js';
import { recordApprovals } from './record-approvals.js';
import {
  closeReview,
  hasHeldCommits,
  hasRecord,
  heldCommitsOf,
  saveReview,
  treeOf,
  type Change,
  type Review,
} from './record.js';
import { findRemovalsAbove, omitChanges } from './select.js';
import { removeInBackground } from './trash.js';

const FEWEST_FOR_BACKGROUND_REMOVAL = 512;

export interface Applied {
  applied: Change[];
  conflicts: Change[];
  failures: { change: Change; reason: string }[];
  /** What is still pending, for whatever reason. */
  left: Change[];
  commits: CommitNote[];
}

export interface ApplyOptions {
  heldCommits: HeldCommits;
  force?: boolean;
  /** Called before the first of the user's files is replaced or deleted. */
  onBackup: (backup: Backup) => void;
  onProgress?: (done: number, total: number) => void;
}

/** Deletions come first, from the inside out. The list must be sorted by path. */
export const orderChanges = (changes: Change[]): Change[] => [
  ...changes.filter(({ now }) => !now).reverse(),
  ...changes.filter(({ now }) => now),
];

/**
 * Makes the chosen changes in the project. An apply that is interrupted can be run again: the layer is only
 * read until the end, and a change that is half made is recognised. Commits follow the last change.
 */
export async function applyChanges(
  review: Review,
  chosen: Change[],
  host: Host,
  { heldCommits, force = false, onBackup, onProgress }: ApplyOptions,
): Promise<Applied> {
  const { project } = review;
  const outcome: Omit<Applied, 'left' | 'commits'> = { applied: [], conflicts: [], failures: [] };
  const transfer = {
    project,
    source: treeOf(review),
    id: review.layer,
    save: startBackup(project, host, onBackup),
  };
  removeExpiredBackups(host);
  recordApprovals(review, chosen, host);
  saveReview({ ...review, isApplying: true });
  const applyOne = (change: Change): void => {
    onProgress?.(outcome.applied.length, chosen.length);
    try {
      const state = checkChange(review, change);
      const isDone = state === 'applied' || ((state === 'ready' || force) && writeChange(transfer, change));
      (isDone ? outcome.applied : outcome.conflicts).push(change);
    } catch (error) {
      outcome.failures.push({ change, reason: describeFailure(error, project) });
    }
  };
  const newFiles = chosen.filter(isNewFile);
  const ordered = orderChanges(omitChanges(chosen, newFiles));
  ordered.filter(({ now }) => !now).forEach(applyOne);
  await waitForFreedNames(project, chosen, outcome.applied);
  ordered.filter(({ now }) => now).forEach(applyOne);
  const { size, disk } = planBatches(project, newFiles);
  for (let start = 0; start < newFiles.length; start += size) {
    onProgress?.(outcome.applied.length, chosen.length);
    const batch = newFiles.slice(start, start + size);
    const added = await addNewFiles(transfer, batch, disk);
    outcome.applied.push(...added);
    omitChanges(batch, added).forEach(applyOne);
  }
  const left = omitChanges(review.changes, outcome.applied);
  const commits =
    left.length === 0 && hasHeldCommits(review.folder)
      ? await withProgress('copying commits out', () => importHeld(review, host, heldCommits))
      : [];
  const isLarge = outcome.applied.length >= FEWEST_FOR_BACKGROUND_REMOVAL;
  closeReview(
    { ...review, changes: left },
    isLarge ? (folder) => removeInBackground(folder, host) : undefined,
  );
  removeContent(review, outcome.applied);
  return { ...outcome, left, commits };
}

export function describeFailure(error: unknown, project: string): string {
  const explained = explainFullDisk(error, project, 'Free some space there.');
  return explained instanceof SbxError ? explained.message : (errnoOf(error) ?? messageOf(error));
}

/** Frees the space that the sandbox's versions of these files take. */
function removeContent(review: Review, changes: Change[]): void {
  if (!hasRecord(review.folder)) return;
  for (const { path } of changes.filter(({ now }) => now === 'file')) {
    ifPresent(() => withConfinedPath(treeOf(review), path, (place) => unlinkSync(encodePath(place))));
  }
}

async function importHeld(
  { folder, hasDiscards }: Review,
  host: Host,
  commits: HeldCommits,
): Promise<CommitNote[]> {
  return commits.import(
    heldCommitsOf(folder),
    host,
    hasDiscards ? 'some of the changes were discarded' : undefined,
  );
}

/** Forgets the chosen changes. A file that is no longer deleted keeps its folders too. */
export function discardChanges(review: Review, chosen: Change[]): void {
  const above = omitChanges(findRemovalsAbove(review.changes, chosen), chosen);
  const replacement = above.find(({ now }) => now);
  if (replacement) {
    const problem = `${quoted(printable(replacement.path))} is no longer a folder, so nothing in it can be kept`;
    throw new SbxError('bad-input', `${problem}. Discard it whole.`);
  }
  const hasDiscards =
    review.hasDiscards || (hasHeldCommits(review.folder) && chosen.some(({ ignored }) => !ignored));
  // New files go first, to make room for the list on a full disk. The others must wait: if sbx were
  // killed here, a later run would take a changed file that is missing for a deleted one.
  removeContent(
    review,
    chosen.filter(({ was }) => !was),
  );
  closeReview({ ...review, hasDiscards, changes: omitChanges(review.changes, [...chosen, ...above]) });
  removeContent(review, chosen);
}
