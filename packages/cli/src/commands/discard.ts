import { confirm } from '#core/command/ask.js';
import { settingsOf } from '#core/command/options.js';
import { say } from '#core/command/output.js';
import { lstat } from '#core/host/files.js';
import { findProject } from '#core/project/root.js';
import { discard as discardChanges } from '#core/review/apply.js';
import { settle, withReviewLock } from '#core/review/pending.js';
import { removeReview } from '#core/review/record.js';
import { select } from '#core/review/select.js';
import { countChanges, describeCounts, summarise } from '#core/review/summary.js';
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
      const review = await settle(folder, host, { mustSave: false }).catch((error) =>
        isAll ? undefined : Promise.reject(error),
      );
      if (!review && !(isAll && lstat(folder))) return reportNothingPending(host);
      const chosen = review ? select(review, args, host) : [];
      const what = describeCounts(isAll ? summarise(review) : countChanges(chosen)) || 'all';
      if (!(await confirm(`Throw away the pending changes (${what})?`, options.yes))) return 1;
      if (review && !isAll) discardChanges(review, chosen);
      else removeReview(folder);
      say(`discarded: ${what}.`);
      return 0;
    },
    resolveMovedFrom(options, host),
  );
}
