import { join } from 'node:path';
import { refusalReport } from '#core/internal/command.js';
import { lstat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { abridged, printable, shellWord } from '#core/internal/text.js';
import { groupBy } from '../group-by.js';
import { countSeconds, loadCurrentReport, type Row } from './row.js';
import type { BatchStore } from './store.js';
import { labelOf, listLabels } from './table.js';
import { branchOf, hasSucceeded, isUrl, RESULT_FILES, type Task, type TaskReport } from './task.js';

const MAX_MESSAGES = 30;

const reportOf = ({ task, state }: Row, store: BatchStore): TaskReport | undefined =>
  ['waiting', 'running'].includes(state) ? undefined : loadCurrentReport(task, store);

/** One line of `--json`. */
export function describeRow(row: Row, store: BatchStore): object {
  const { task, state, why, tokens, commits, isPublished, isPushed = false } = row;
  const { id, name, repo } = task;
  const { base, tip, usage, refusals = [], hostRun = [], notes = [] } = reportOf(row, store) ?? {};
  const branch = isPublished
    ? { branch: branchOf(task), branchIn: isUrl(repo) ? store.copyOf(repo) : repo }
    : {};
  const folder = store.resultOf(task);
  return {
    id,
    name,
    repo,
    state,
    why,
    seconds: countSeconds(row),
    tokens,
    refused: row.refusals,
    usage,
    refusals,
    base,
    tip,
    commits,
    ...branch,
    pushed: isPushed,
    hostRun,
    notes,
    folder: lstat(folder) && folder,
  };
}

/** What to know of the tasks that just ran. What several have in common is said once. */
export function summarise(rows: Row[], store: BatchStore, host: Host): string[] {
  const remarks: { task: Task; message: string }[] = [];
  const failures: string[] = [];
  for (const row of rows) {
    const { task, why, state, isPublished, isPushed } = row;
    const output = join(store.resultOf(task), RESULT_FILES.output);
    const report = reportOf(row, store);
    const messages = report ? describeReport(report, host) : [];
    if (why && state !== 'stopped') {
      if (report?.why === why) failures.push(`${labelOf(task)}: ${why}.\nIts output: ${output}`);
      else messages.unshift(why);
    }
    if (report && !report.tip && store.loadRecord(task).tips.length > 0) {
      messages.push('it made no commit this time, so its branch is left as an earlier run made it.');
    }
    if (isPublished && !isPushed && isUrl(task.repo)) {
      messages.push(
        `not pushed. To take it into a clone of yours${hasSucceeded(state) ? ', if not with --push' : ''}:\n` +
          `git fetch ${shellWord(store.copyOf(task.repo))} ${branchOf(task)}:${branchOf(task)}`,
      );
    }
    remarks.push(...messages.map((message) => ({ task, message })));
  }
  const all = [
    ...failures,
    ...[...groupBy(remarks, ({ message }) => message)].map(
      ([message, group]) => `${listLabels(group.map(({ task }) => task))}: ${message}`,
    ),
  ];
  const more = `${all.length - MAX_MESSAGES} more messages are left out. To see all, add --status --json.`;
  return all.length > MAX_MESSAGES ? [...all.slice(0, MAX_MESSAGES), more] : all;
}

function describeReport({ refusals, hostRun, notes }: TaskReport, host: Host): string[] {
  const paths = abridged(
    hostRun.map(({ path }) => printable(path)),
    10,
  );
  return [
    ...(paths ? [`look at these before you check the branch out, since your tools run them: ${paths}`] : []),
    // Without their counts, the same refusals of several tasks read alike.
    ...refusalReport(
      refusals.slice(0, 10).map((refusal) => ({ ...refusal, count: 1 })),
      false,
      host.sbx,
    ),
    ...notes,
  ];
}
