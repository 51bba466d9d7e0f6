import { SbxError } from '../errors.js';
import { lstat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { reviewFolderOf } from '../run/places.js';
import { quoted } from '../text/printable.js';
import { compare } from './compare.js';
import { touchedInCopy } from './copy.js';
import { markHostRun } from './host-run.js';
import { markIgnored } from './ignored.js';
import { removeDrafts, stateOf } from './land.js';
import { lock } from './lock.js';
import { touchedInOverlay } from './overlay.js';
import { closeReview, hasHeldCommits, heldCommitsOf, loadReview, treeOf, type Review } from './record.js';
import { openUp } from './tree.js';

/** Does some work on a project's review, which no other run or command may touch meanwhile. */
export async function withReviewLock<T>(
  project: string,
  host: Host,
  work: (folder: string) => Promise<T>,
): Promise<T> {
  const folder = reviewFolderOf(project, host);
  const release = await lock(folder, host);
  if (!release) {
    const advice = `Let it end first; ${host.sbx} ps lists the runs.`;
    throw new SbxError(
      'bad-input',
      `another run or command is using the review of ${quoted(project)}. ${advice}`,
    );
  }
  return work(folder).finally(release);
}

/** What is pending, once whatever a run or an apply left unfinished is finished. The caller holds the lock. */
export async function settle(folder: string, host: Host): Promise<Review | undefined> {
  let review = loadReview(folder);
  if (!review || !(review.open || review.isApplying)) return review;
  if (review.open) {
    openUp(treeOf(review));
    review = await listChanges(review, host);
  }
  if (review.isApplying) {
    const interrupted = review;
    removeDrafts(interrupted);
    const changes = review.changes.filter((change) => stateOf(interrupted, change) !== 'applied');
    review = { ...review, changes, isApplying: undefined };
  }
  if (hasHeldCommits(folder)) {
    await (await import('../commit/collect.js')).collect(heldCommitsOf(folder), host);
  }
  closeReview(review);
  return review.changes.length > 0 || hasHeldCommits(folder) ? review : undefined;
}

/** What is pending now, even while a run is adding to it. */
export async function readPending(project: string, host: Host): Promise<Review | undefined> {
  const folder = reviewFolderOf(project, host);
  if (!lstat(folder)) return undefined;
  const release = await lock(folder, host);
  if (release) return settle(folder, host).finally(release);
  const review = loadReview(folder);
  return review && listChanges(review, host);
}

async function listChanges(review: Review, host: Host): Promise<Review> {
  const { open, project } = review;
  if (!open) return review;
  const touched = open.method === 'copy' ? touchedInCopy(review) : await touchedInOverlay(review, host);
  const changes = markHostRun({ ...review, changes: compare(review, open, touched) }, open.hostRunFiles);
  return { ...review, open: undefined, changes: await markIgnored(changes, project, host) };
}
