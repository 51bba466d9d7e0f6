import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, removeTree } from '../../host/files.js';
import { listFolderIfExists } from '../../host/read-file.js';
import type { Host } from '../../model/host.js';
import { lockFolder } from '../../state/lock.js';
import { reviewFolderOf } from '../../state/places.js';
import { attempt, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { identifyFolder } from './moved-folders.js';
import { hasHeldCommits, hasRecord, loadRecord, saveRecord, type ReviewRecord } from './record.js';

// A review is filed under its project's path. After a rename it is found by the identity of the project's folder.

export type FiledReview = ReviewRecord & { folder: string };

export function identifyProject(project: string): string | undefined {
  const stats = lstat(project);
  return stats && identifyFolder(stats);
}

function listReviewFolders(host: Host): string[] {
  const reviews = join(host.folders.state, 'reviews');
  return listFolderIfExists(reviews).map((name) => join(reviews, name));
}

export function listReviews(host: Host): FiledReview[] {
  return listReviewFolders(host).flatMap((folder) => {
    const record = attempt(() => loadRecord(folder));
    return record ? [{ ...record, folder }] : [];
  });
}

/** The review of this project that is filed under an earlier path. `movedFrom` is the user's word for that path. */
export function findMovedReview(project: string, host: Host, movedFrom?: string): FiledReview | undefined {
  const own = reviewFolderOf(project, host);
  const others = listReviews(host).filter(({ folder }) => folder !== own);
  if (movedFrom === undefined) {
    const identity = identifyProject(project);
    // A bind mount shows one folder under two paths, and neither has moved.
    const hasLeft = (review: FiledReview): boolean =>
      review.project === project || identifyProject(review.project) !== identity;
    return identity ? others.find((review) => review.identity === identity && hasLeft(review)) : undefined;
  }
  const named = others.find((review) => review.project === movedFrom);
  if (named) return named;
  const advice = `Without --moved-from, ${host.sbx} diff names the projects that are gone.`;
  throw new SbxError('bad-input', `--moved-from: nothing is pending for ${quoted(movedFrom)}. ${advice}`);
}

/** Points a review at its project's new path. The caller holds its lock. */
export async function repointReview(folder: string, project: string): Promise<void> {
  const record = loadRecord(folder);
  if (!record || record.project === project) return;
  if (hasHeldCommits(folder)) {
    (await import('./moved-commits.js')).repointCommits(folder, record.project, project);
  }
  saveRecord(folder, { ...record, project, identity: identifyProject(project) });
}

/** Files a review under a project's path, unless that has one already. The caller holds both locks. */
export async function refileReview(folder: string, project: string, host: Host): Promise<boolean> {
  const target = reviewFolderOf(project, host);
  if (hasRecord(target) || !hasRecord(folder)) return false;
  await repointReview(folder, project);
  removeTree(target);
  renameSync(folder, target);
  return true;
}

/** Removes the folders of runs that were killed before they had a record, or while they were being removed. */
export async function sweepReviews(host: Host): Promise<void> {
  const isLeftover = (folder: string): boolean => !hasRecord(folder) && !hasHeldCommits(folder);
  for (const folder of listReviewFolders(host).filter(isLeftover)) {
    const release = await lockFolder(folder, host).catch(() => undefined);
    if (release && isLeftover(folder)) attempt(() => removeTree(folder));
    release?.();
  }
}
