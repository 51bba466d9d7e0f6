import { resolve } from 'node:path';
import { say } from '#core/command/output.js';
import { stat } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { showPath } from '#core/host/names.js';
import { listReviews } from '#core/review/moved-project.js';
import { shellWord } from '#core/text/printable.js';

export const resolveMovedFrom = ({ movedFrom }: { movedFrom?: string }, host: Host): string | undefined =>
  movedFrom === undefined ? undefined : resolve(host.cwd, movedFrom);

/** Also names the reviews whose project is gone, since this may be one of them. Returns the exit status. */
export function reportNothingPending(host: Host): number {
  say('nothing is pending in this project.');
  for (const { project } of listReviews(host).filter((review) => !stat(review.project))) {
    const path = shellWord(showPath(project));
    say(
      `changes are pending for ${path}, which is no longer there.\n` +
        `In the folder that it was moved to, run: ${host.sbx} diff --moved-from ${path}`,
    );
  }
  return 0;
}
