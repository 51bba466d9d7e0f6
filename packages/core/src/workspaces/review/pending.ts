import { withProgress } from '../../host/progress.js';
import { restoreOwnerAccess } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { lockFolder } from '../../state/lock.js';
import { hasWaiting, reviewFolderOf } from '../../state/places.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { compareWithProject } from './compare.js';
import { findTouchedInCopy } from './copy.js';
import { explainFullDisk, isDiskFull, releaseSpace } from './full-disk.js';
import type { HeldCommits } from './held-commits.js';
import { markHostRun } from './host-run.js';
import { markIgnored } from './ignored.js';
import { checkChange, removeDrafts } from './write-change.js';
import {
  findMovedReview,
  identifyProject,
  refileReview,
  repointReview,
  sweepReviews,
} from './moved-project.js';
import { markOtherSpellings } from './other-spellings.js';
import { findTouchedInOverlay } from './overlay.js';
import {
  closeReview,
  hasHeldCommits,
  hasRecord,
  heldCommitsOf,
  loadRecord,
  loadReview,
  treeOf,
  type Review,
} from './record.js';

async function requireLock(folder: string, project: string, host: Host): Promise<() => void> {
  const release = await lockFolder(folder, host).catch((error: unknown) => {
    if (!isDiskFull(error)) throw error;
    releaseSpace(folder);
    return lockFolder(folder, host);
  });
  if (release) return release;
  const advice = `Let it end first; ${host.sbx} ps lists the runs.`;
  throw new SbxError(
    'bad-input',
    `another run or command is using the review of ${quoted(project)}. ${advice}`,
  );
}

async function fileSettingsOfKilledRuns(project: string, host: Host): Promise<void> {
  if (hasWaiting('settings-copies', project, host)) {
    await (await import('./settings-copies.js')).recoverCopies(project, host);
  }
}

/** Does some work on a project's review, which no other run or command may touch meanwhile. */
export async function withReviewLock<T>(
  project: string,
  host: Host,
  work: (folder: string) => Promise<T>,
  movedFrom?: string,
): Promise<T> {
  const folder = reviewFolderOf(project, host);
  let release: (() => void) | undefined;
  try {
    await sweepReviews(host);
    await fileSettingsOfKilledRuns(project, host);
    release = await requireLock(folder, project, host);
    await followRename(project, host, movedFrom);
    return await work(folder);
  } catch (error) {
    const advice =
      `What is pending is kept. Free some space there, or drop large files: ` +
      `${host.sbx} diff --stat --ignored lists them, and ${host.sbx} discard PATH removes one.`;
    throw explainFullDisk(error, folder, advice);
  } finally {
    release?.();
  }
}

/** Makes the project's review folder hold this project's review, and no other's. The caller holds its lock. */
async function followRename(project: string, host: Host, movedFrom?: string): Promise<void> {
  const folder = reviewFolderOf(project, host);
  const owner = loadRecord(folder)?.project ?? project;
  if (owner !== project && identifyProject(project) === loadRecord(folder)?.identity) {
    await repointReview(folder, project);
  } else if (owner !== project) {
    const release = await requireLock(reviewFolderOf(owner, host), owner, host);
    if (!(await refileReview(folder, owner, host).finally(release))) throw twoReviews(owner, host);
  }
  const moved = findMovedReview(project, host, movedFrom);
  if (!moved || (movedFrom === undefined && hasRecord(folder))) return;
  const release = await requireLock(moved.folder, project, host);
  if (!(await refileReview(moved.folder, project, host).finally(release))) throw twoReviews(project, host);
}

const twoReviews = (project: string, { sbx }: Host): SbxError =>
  new SbxError(
    'bad-input',
    `${quoted(project)} has pending changes of its own, besides those from before it was moved. ` +
      `First run ${sbx} apply or ${sbx} discard there.`,
  );

/** Completes the work of an ended run or an interrupted apply, and returns what is pending. The caller holds the lock. */
export async function finishPending(
  folder: string,
  host: Host,
  commits: HeldCommits,
  { mustSave = true } = {},
): Promise<Review | undefined> {
  let review = loadReview(folder);
  if (!review || !(review.open || review.isApplying)) return review;
  if (review.open) {
    releaseSpace(folder);
    const tree = treeOf(review);
    withProgress('listing the changes', () => restoreOwnerAccess(tree));
    review = await listChanges(review, host);
  }
  if (review.isApplying) {
    const interrupted = review;
    removeDrafts(interrupted);
    const changes = review.changes.filter((change) => checkChange(interrupted, change) !== 'applied');
    review = { ...review, changes, isApplying: undefined };
  }
  if (hasHeldCommits(folder)) {
    await withProgress('collecting commits', () => commits.collect(heldCommitsOf(folder), host));
  }
  try {
    closeReview(review);
  } catch (error) {
    // Looking and discarding must work on a full disk. The next command lists the changes again.
    if (mustSave || !isDiskFull(error)) throw error;
  }
  return review.changes.length > 0 || hasHeldCommits(folder) ? review : undefined;
}

/** What is pending now, even while a run is adding to it. */
export async function readPending(
  project: string,
  host: Host,
  commits: HeldCommits,
  movedFrom?: string,
): Promise<Review | undefined> {
  await fileSettingsOfKilledRuns(project, host);
  const own = reviewFolderOf(project, host);
  const isFiledHere = movedFrom === undefined && hasRecord(own);
  const folder = isFiledHere ? own : findMovedReview(project, host, movedFrom)?.folder;
  if (!folder) return undefined;
  const release = await lockFolder(folder, host).catch((error: unknown) => {
    if (!isDiskFull(error)) throw error;
  });
  if (!release) {
    const review = loadReview(folder);
    return review && listChanges({ ...review, project }, host);
  }
  release();
  return withReviewLock(
    project,
    host,
    () => finishPending(own, host, commits, { mustSave: false }),
    movedFrom,
  );
}

const listChanges = (review: Review, host: Host): Promise<Review> =>
  withProgress('listing the changes', () => compareLayer(review, host));

async function compareLayer(review: Review, host: Host): Promise<Review> {
  const { open, project } = review;
  if (!open) return review;
  const touched =
    open.method === 'copy' ? findTouchedInCopy(review) : await findTouchedInOverlay(review, host);
  const marked = markHostRun(
    { ...review, changes: compareWithProject(review, open, touched) },
    open.hostRunFiles,
  );
  const changes = markOtherSpellings(marked, project, open.covered);
  return { ...review, open: undefined, changes: await markIgnored(changes, project, host) };
}
