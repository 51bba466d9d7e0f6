import type { Command } from 'commander';
import { isTerminal, print, say, settingsOf } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import { heldCommits } from '#core/internal/launch.js';
import { setProgress, withProgress } from '#core/internal/progress.js';
import { counted } from '#core/internal/text.js';
import {
  describeCounts,
  diffChange,
  diffWaitingFile,
  formatPatch,
  formatStat,
  omitImpliedFolders,
  paintColoured,
  paintPlain,
  readPending,
  readWaitingVersions,
  selectWithWaiting,
  STALE,
  summariseReview,
} from '#core/internal/workspaces.js';
import { asAction, type Invocation } from '../invocation.js';
import { printableJson } from '../printable-json.js';
import { addReviewChoice, reportNothingPending, resolveMovedFrom } from './moved-review.js';
import { page } from './pager.js';

export function defineDiff(command: Command): void {
  addReviewChoice(command)
    .option('--stat', 'one line for each file')
    .option('--ignored', 'also list the files that git ignores')
    .option('--json', 'as JSON')
    .action(asAction(diff));
}

async function diff({
  args,
  options,
  command,
  host,
}: Invocation<{ stat?: boolean; ignored?: boolean; json?: boolean; movedFrom?: string }>): Promise<void> {
  const project = findProject(host, settingsOf(command, host).project);
  const review = await readPending(project, host, heldCommits, resolveMovedFrom(options, host));
  const waiting = (await readWaitingVersions(project, host)).map((each) => diffWaitingFile(project, each));
  if (!review && waiting.length === 0) {
    if (options.json) print('[]');
    else reportNothingPending(host);
    return;
  }

  const chosen = selectWithWaiting(review ?? { project, changes: [] }, waiting, args, host);
  const all = omitImpliedFolders(chosen.changes);
  const isAskedFor = options.ignored || (args.length > 0 && all.every(({ ignored }) => ignored));
  // The deletion of a file that the user put there is shown even where git ignores it.
  const listed = all.filter(({ ignored, now, base }) => isAskedFor || !ignored || (!now && base === STALE));
  const ordered = [...listed.filter(({ hostRun }) => hostRun), ...listed.filter(({ hostRun }) => !hostRun)];
  const compared = withProgress('comparing', () =>
    ordered.flatMap((change, index) => {
      setProgress(index, ordered.length);
      return review ? [diffChange(review, change)] : [];
    }),
  );
  const diffs = [...chosen.waiting, ...compared];
  const commits = describeCounts(summariseReview(review && { ...review, changes: [] }));
  const notes = [
    ...(all.length > listed.length
      ? [`${counted(all.length - listed.length, 'ignored file')} not shown. To list them, add --ignored.`]
      : []),
    ...(commits
      ? [`Also pending: ${commits}. They reach your repository once all changes are applied.`]
      : []),
  ];
  if (options.json) {
    const rows = diffs.map((each) => ({ ...each, hunks: undefined, patch: formatPatch(each, paintPlain) }));
    print(printableJson(rows, 2));
    return notes.forEach(say);
  }
  const paint =
    isTerminal(1) && !host.environment.NO_COLOR && host.environment.TERM !== 'dumb'
      ? paintColoured
      : paintPlain;
  const body = options.stat ? [formatStat(diffs, paint)] : diffs.map((each) => formatPatch(each, paint));
  await page([...body, ...notes.map((note) => `# ${note}`)].join('\n'), project, host);
}
