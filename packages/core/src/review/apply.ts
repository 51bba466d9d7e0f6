import type { CommitNote } from '../commit/record.js';
import { errnoOf, messageOf, SbxError } from '../errors.js';
import type { Host } from '../host/host.js';
import { quoted } from '../text/printable.js';
import { land, stateOf } from './land.js';
import { shown } from './names.js';
import {
  closeReview,
  hasHeldCommits,
  heldCommitsOf,
  saveReview,
  type Change,
  type Review,
} from './record.js';
import { removalsAbove, without } from './select.js';

export interface Applied {
  applied: Change[];
  conflicts: Change[];
  failures: { change: Change; reason: string }[];
  /** What is still pending, for whatever reason. */
  left: Change[];
  commits: CommitNote[];
}

/**
 * Makes the chosen changes in the project. Each is one atomic step or can be told from its half, and the
 * layer is only read, so an apply that is interrupted can be run again. Commits land with the last change.
 */
export async function apply(
  review: Review,
  chosen: Change[],
  host: Host,
  { force = false } = {},
): Promise<Applied> {
  const outcome: Omit<Applied, 'left' | 'commits'> = { applied: [], conflicts: [], failures: [] };
  saveReview({ ...review, isApplying: true });
  const deletions = chosen.filter(({ now }) => !now).reverse();
  for (const change of [...deletions, ...chosen.filter(({ now }) => now)]) {
    try {
      const state = stateOf(review, change);
      const isDone = state === 'applied' || ((state === 'ready' || force) && land(review, change));
      (isDone ? outcome.applied : outcome.conflicts).push(change);
    } catch (error) {
      outcome.failures.push({ change, reason: errnoOf(error) ?? messageOf(error) });
    }
  }
  const left = without(review.changes, outcome.applied);
  const commits = left.length === 0 && hasHeldCommits(review.folder) ? await landHeld(review, host) : [];
  closeReview({ ...review, changes: left });
  return { ...outcome, left, commits };
}

async function landHeld({ folder, hasDiscards }: Review, host: Host): Promise<CommitNote[]> {
  const { landCommits } = await import('../commit/land.js');
  return landCommits(
    heldCommitsOf(folder),
    host,
    hasDiscards ? 'some of the changes were discarded' : undefined,
  );
}

/** Forgets the chosen changes. A file that is no longer deleted keeps its folders too. */
export function discard(review: Review, chosen: Change[]): void {
  const above = without(removalsAbove(review.changes, chosen), chosen);
  const replacement = above.find(({ now }) => now);
  if (replacement) {
    const problem = `${quoted(shown(replacement.path))} is no longer a folder, so nothing in it can be kept`;
    throw new SbxError('bad-input', `${problem}. Discard it whole.`);
  }
  const hasDiscards =
    review.hasDiscards || (hasHeldCommits(review.folder) && chosen.some(({ ignored }) => !ignored));
  closeReview({ ...review, hasDiscards, changes: without(review.changes, [...chosen, ...above]) });
}
