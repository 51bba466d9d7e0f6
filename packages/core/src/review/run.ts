import { SbxError } from '../errors.js';
import { lstat } from '../host/files.js';
import type { Prepared } from '../plan/build.js';
import type { RunResult } from '../run/result.js';
import { quoted } from '../text/printable.js';
import { beginReview } from './begin.js';
import { releaseSpace, reserveSpace } from './full-disk.js';
import { recordFolders } from './moved-folders.js';
import { identifyProject, repointReview, trackProject } from './moved-project.js';
import { forgetTrials } from './overlay-trial.js';
import { finishPending, withReviewLock } from './pending.js';
import { hasRecord, heldCommitsOf, loadRecord, saveRecord, treeOf, type Review } from './record.js';
import { summariseReview } from './summary.js';

const SBX_FAILED = 125;

/** Runs with the project's changes, and any commits, held back. */
export function runReviewed(
  prepared: Prepared,
  run: (prepared: Prepared) => Promise<RunResult>,
): Promise<RunResult> {
  const { host, project } = prepared.request;
  return withReviewLock(project, host, async (folder) => {
    const plan = await beginReview(prepared, folder, await finishPending(folder, host));
    const tracked = trackProject(project);
    const finishReview = async (): Promise<Review | undefined> => {
      releaseSpace(folder);
      await repointReview(folder, tracked.locate());
      return finishPending(folder, host);
    };
    try {
      const place = { project, folder, layer: plan.id };
      const record = loadRecord(folder);
      if (record) saveRecord(folder, { ...record, identity: identifyProject(project) });
      if (plan.review === 'overlay') recordFolders(place);
      reserveSpace(folder);
      let result: RunResult;
      try {
        if (plan.commit) {
          await (
            await import('../commit/prepare.js')
          ).preparePrivateGit({ ...prepared, plan }, heldCommitsOf(folder));
        }
        result = await run({ ...prepared, plan });
      } catch (error) {
        forgetTrials(host);
        // If this fails too, the next command does it. Report the first failure.
        await finishReview().catch(() => {});
        throw error;
      }
      if (!hasRecord(folder) || !lstat(treeOf(place))) return reportLostReview(result, folder);
      const review = await finishReview();
      const movedTo = review && review.project !== project ? { movedTo: review.project } : {};
      return { ...result, pending: { ...summariseReview(review), ...movedTo } };
    } finally {
      tracked.close();
    }
  });
}

function reportLostReview(result: RunResult, folder: string): RunResult {
  const message =
    `${quoted(folder)} was deleted during the run, so the changes that were held there for review are lost. ` +
    "The project is untouched. Leave sbx's state folder in place while a run lasts.";
  const failure = new SbxError('setup-failed', [result.failure?.message, message].filter(Boolean).join('\n'));
  return { ...result, status: SBX_FAILED, failure };
}
