import { confirm } from '#core/command/ask.js';
import { settingsOf } from '#core/command/options.js';
import { say } from '#core/command/output.js';
import { lstat } from '#core/host/files.js';
import { findProject } from '#core/project/root.js';
import { discardChanges } from '#core/review/apply.js';
import { finishPending, withReviewLock } from '#core/review/pending.js';
import { removeReview } from '#core/review/record.js';
import { selectChanges } from '#core/review/select.js';
import { countChanges, describeCounts, summariseReview } from '#core/review/summary.js';
import type { Invocation } from '../define/definer.js';
import { reportNothingPending, resolveMovedFrom } from './moved-review.js';

export function discard({
  args,
  options,
  command,
  host,
}: Invocation<{ yes?: boolean; movedFrom?: string }>): Promise<number> {
  const isAll = args.length === 0;
  return withReviewLock(
    findProject(host, settingsOf(command, host).project),
    host,
    async (folder) => {
      // A review that cannot be read can still be thrown away whole.
      const review = await finishPending(folder, host, { mustSave: false }).catch((error) =>
        isAll ? undefined : Promise.reject(error),
      );
      if (!review && !(isAll && lstat(folder))) return reportNothingPending(host);
      const chosen = review ? selectChanges(review, args, host) : [];
      const what = describeCounts(isAll ? summariseReview(review) : countChanges(chosen)) || 'all';
      if (!(await confirm(`Throw away the pending changes (${what})?`, options.yes))) return 1;
      if (review && !isAll) discardChanges(review, chosen);
      else removeReview(folder);
      say(`discarded: ${what}.`);
      return 0;
    },
    resolveMovedFrom(options, host),
  );
}
