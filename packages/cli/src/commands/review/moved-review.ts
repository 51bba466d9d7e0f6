import { resolve } from 'node:path';
import type { Command } from 'commander';
import { addSettings, say } from '#core/internal/command.js';
import { stat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { printable, shellWord } from '#core/internal/text.js';
import { listReviews } from '#core/internal/workspaces.js';

export const resolveMovedFrom = ({ movedFrom }: { movedFrom?: string }, host: Host): string | undefined =>
  movedFrom === undefined ? undefined : resolve(host.cwd, movedFrom);

/** Also names the reviews whose project is gone, since this may be one of them. Returns the exit status. */
export function reportNothingPending(host: Host): number {
  say('nothing is pending in this project.');
  for (const { project } of listReviews(host).filter((review) => !stat(review.project))) {
    const path = shellWord(printable(project));
    say(
      `changes are pending for ${path}, which is no longer there.\n` +
        `In the folder that it was moved to, run: ${host.sbx} diff --moved-from ${path}`,
    );
  }
  return 0;
}

/** The options that say whose review a command is about. */
export const addReviewChoice = (command: Command): Command =>
  addSettings(command, ['project']).option(
    '--moved-from <path>',
    'take over the changes of a project that was at this path',
  );
