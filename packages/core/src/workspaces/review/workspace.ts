import { join } from 'node:path';
import { lstat } from '../../host/files.js';
import { holdFolder } from '../../host/held-folder.js';
import { withProgress } from '../../host/progress.js';
import { SBX_FAILED } from '../../model/exit-status.js';
import type { Host } from '../../model/host.js';
import type { Plan } from '../../model/plan.js';
import type { RunResult } from '../../model/result.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import type { Workspace } from '../../plan/workspace.js';
import { reviewFolderOf } from '../../state/places.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { beginReview } from './begin.js';
import { releaseSpace, reserveSpace } from './full-disk.js';
import type { HeldCommits } from './held-commits.js';
import { recordFolders } from './moved-folders.js';
import { identifyProject, repointReview } from './moved-project.js';
import { forgetTrials } from './overlay-trial.js';
import { finishPending, readPending, withReviewLock } from './pending.js';
import { chooseMethod, planReview } from './plan.js';
import { hasRecord, heldCommitsOf, loadRecord, saveRecord, treeOf, type Review } from './record.js';
import { summariseReview } from './summary.js';

/** The project's changes, and any commits, are held back until `sbx apply`. */
export const createReviewWorkspace = (commits: HeldCommits): Workspace => ({
  async arrangePlan(draft, backend, host) {
    const held = heldCommitsOf(reviewFolderOf(draft.project, host));
    const withCommits = draft.policy.git === 'read-only' ? draft : await commits.arrangePlan(draft, held);
    const plan = planReview(withCommits, host, await chooseMethod(withCommits, backend, host));
    return { ...plan, cwd: await findStartFolder(plan, host, commits) };
  },
  wrapRun: (planned, execute) => runReviewed(planned, commits, execute),
  // The sandbox did not write the project, so whatever is new there is the user's.
  checkHostRunFiles: async () => [],
});

/** A pending change may have removed the folder that the user is in. */
async function findStartFolder({ cwd, project }: Plan, host: Host, commits: HeldCommits): Promise<string> {
  if (cwd === project) return cwd;
  const pending = await readPending(project, host, commits);
  const change = pending?.changes.find(({ path }) => join(project, path) === cwd);
  return change && change.now !== 'folder' ? project : cwd;
}

function runReviewed(
  planned: PlannedRun,
  commits: HeldCommits,
  run: () => Promise<RunResult>,
): Promise<RunResult> {
  const { plan, protection } = planned;
  const { host, project } = planned.request;
  return withReviewLock(project, host, async (folder) => {
    beginReview(planned, folder, await finishPending(folder, host, commits));
    const held = holdFolder(project);
    const finishReview = async (): Promise<Review | undefined> => {
      releaseSpace(folder);
      const path = held.locate();
      // A new name that is not UTF-8 comes back garbled.
      await repointReview(folder, lstat(path) ? path : project);
      return finishPending(folder, host, commits);
    };
    try {
      const place = { project, folder, layer: plan.id };
      const record = loadRecord(folder);
      if (record) saveRecord(folder, { ...record, identity: identifyProject(project) });
      if (plan.review === 'overlay') {
        withProgress('reading the project', () => recordFolders(place, protection.listFolders()));
      }
      reserveSpace(folder);
      let result: RunResult;
      try {
        const { commit } = plan;
        if (commit) await withProgress('preparing git', () => commits.prepare(planned, commit.folder));
        result = await run();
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
      held.close();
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
