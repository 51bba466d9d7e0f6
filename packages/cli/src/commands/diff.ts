import { settingsOf } from '#core/command/options.js';
import { isTerminal, print, say } from '#core/command/output.js';
import { findProject } from '#core/project/root.js';
import { diffChange } from '#core/review/diff.js';
import { paintColoured, formatPatch, paintPlain, formatStat } from '#core/review/patch.js';
import { readPending } from '#core/review/pending.js';
import { STALE } from '#core/review/record.js';
import { selectChanges, omitImpliedFolders } from '#core/review/select.js';
import { describeCounts, summariseReview } from '#core/review/summary.js';
import { counted, printable } from '#core/text/printable.js';
import type { Invocation } from '../define/definer.js';
import { reportNothingPending, resolveMovedFrom } from './moved-review.js';
import { page } from './pager.js';

export async function diff({
  args,
  options,
  command,
  host,
}: Invocation<{ stat?: boolean; ignored?: boolean; json?: boolean; movedFrom?: string }>): Promise<void> {
  const project = findProject(host, settingsOf(command, host).project);
  const review = await readPending(project, host, resolveMovedFrom(options, host));
  if (!review) {
    if (options.json) print('[]');
    else reportNothingPending(host);
    return;
  }

  const all = omitImpliedFolders(selectChanges(review, args, host));
  const isAskedFor = options.ignored || (args.length > 0 && all.every(({ ignored }) => ignored));
  // The deletion of a file that the user put there is shown even where git ignores it.
  const listed = all.filter(({ ignored, now, base }) => isAskedFor || !ignored || (!now && base === STALE));
  const diffs = [...listed.filter(({ hostRun }) => hostRun), ...listed.filter(({ hostRun }) => !hostRun)].map(
    (change) => diffChange(review, change),
  );
  const commits = describeCounts(summariseReview({ ...review, changes: [] }));
  const notes = [
    ...(all.length > listed.length
      ? [`${counted(all.length - listed.length, 'ignored file')} not shown. To list them, add --ignored.`]
      : []),
    ...(commits ? [`Also pending: ${commits}. They land once all changes are applied.`] : []),
  ];
  if (options.json) {
    const rows = diffs.map((each) => ({ ...each, hunks: undefined, patch: formatPatch(each, paintPlain) }));
    print(JSON.stringify(rows, null, 2).split('\n').map(safeInJson).join('\n'));
    return notes.forEach(say);
  }
  const paint =
    isTerminal(1) && !host.environment.NO_COLOR && host.environment.TERM !== 'dumb'
      ? paintColoured
      : paintPlain;
  const body = options.stat ? [formatStat(diffs, paint)] : diffs.map((each) => formatPatch(each, paint));
  page([...body, ...notes.map((note) => `# ${note}`)].join('\n'), project, host);
}

/** JSON escapes only some of the characters that a terminal acts on. */
const safeInJson = (line: string): string =>
  line.replace(/[^ -~]/g, (character) =>
    printable(character) === character
      ? character
      : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
