import type { Command } from 'commander';
import { confirm, say, settingsOf } from '#core/internal/command.js';
import { findProject, lstat } from '#core/internal/host.js';
import { heldCommits } from '#core/internal/launch.js';
import {
  countChanges,
  describeCounts,
  discardChanges,
  finishPending,
  removeReview,
  selectChanges,
  summariseReview,
  withReviewLock,
} from '#core/internal/workspaces.js';
import { asAction, type Invocation } from '../invocation.js';
import { addReviewChoice, reportNothingPending, resolveMovedFrom } from './moved-review.js';

export function defineDiscard(command: Command): void {
  addReviewChoice(command).option('-y, --yes', 'do not ask').action(asAction(discard));
}

function discard({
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
      const review = await finishPending(folder, host, heldCommits, { mustSave: false }).catch((error) =>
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
