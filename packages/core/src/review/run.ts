import type { Prepared } from '../plan/build.js';
import type { RunResult } from '../run/result.js';
import { beginReview } from './begin.js';
import { forgetTrials } from './overlay-trial.js';
import { settle, withReviewLock } from './pending.js';
import { heldCommitsOf } from './record.js';
import { summarise } from './summary.js';

/** Runs with the project's changes, and any commits, held back. */
export function runReviewed(
  prepared: Prepared,
  run: (prepared: Prepared) => Promise<RunResult>,
): Promise<RunResult> {
  const { host, project } = prepared.request;
  return withReviewLock(project, host, async (folder) => {
    const plan = await beginReview(prepared, folder, await settle(folder, host));
    let result: RunResult;
    try {
      if (plan.commit) {
        await (await import('../commit/prepare.js')).prepare(plan, heldCommitsOf(folder), host);
      }
      result = await run({ ...prepared, plan });
    } catch (error) {
      forgetTrials(host);
      // If this fails too, the next command does it. The first failure is the one to tell.
      await settle(folder, host).catch(() => {});
      throw error;
    }
    return { ...result, pending: summarise(await settle(folder, host)) };
  });
}
