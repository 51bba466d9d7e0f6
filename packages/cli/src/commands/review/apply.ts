import { join, relative } from 'node:path';
import type { Command } from 'commander';
import { confirm, examples, say, settingsOf } from '#core/internal/command.js';
import { findProject, parentOf } from '#core/internal/host.js';
import { heldCommits } from '#core/internal/launch.js';
import { hasFailure, type Host } from '#core/internal/model.js';
import { setProgress, withProgress } from '#core/internal/progress.js';
import { printable, shellWord } from '#core/internal/text.js';
import {
  applyChanges,
  countChanges,
  describeCommits,
  describeCounts,
  describeHostRun,
  findRemovalsAbove,
  finishPending,
  listHostRun,
  listWaitingFiles,
  omitChanges,
  selectWithWaiting,
  treeOf,
  withNewFolders,
  withReviewLock,
  type Applied,
  type Change,
  type Review,
} from '#core/internal/workspaces.js';
import { asAction, type Invocation } from '../invocation.js';
import { applyProtectedFiles, applyWaitingCommits } from './apply-commits.js';
import { addReviewChoice, reportNothingPending, resolveMovedFrom } from './moved-review.js';
import { announceBackup } from './restore.js';

export function defineApply(command: Command): void {
  addReviewChoice(command)
    .option('--force', "in a conflict, replace your version with the sandbox's")
    .option('--commits', 'only copy out the commits that a killed or failed run left waiting')
    .option('-y, --yes', 'do not ask about files that your tools run, such as .envrc; only list them')
    .addHelpText(
      'after',
      examples([
        ['sbx apply', 'all of them, and any commits'],
        ['sbx apply src README.md', 'only these; the rest stays pending'],
      ]),
    )
    .action(asAction(apply));
}

function apply({
  args,
  options,
  command,
  host,
}: Invocation<{ yes?: boolean; force?: boolean; commits?: boolean; movedFrom?: string }>): Promise<number> {
  const project = findProject(host, settingsOf(command, host).project);
  if (options.commits) return applyWaitingCommits(project, args, host);
  return withReviewLock(
    project,
    host,
    async (folder) => {
      const review = await finishPending(folder, host, heldCommits);
      const waiting = (await listWaitingFiles(project, host)).map((path) => ({ path }));
      if (!review && waiting.length === 0) return reportNothingPending(host);
      const selected = selectWithWaiting(review ?? { project, changes: [] }, waiting, args, host);
      const names = selected.waiting.map(({ path }) => path);
      if (!review) return applyProtectedFiles(project, names, options.yes, host);
      const chosen = withNewFolders(review.changes, selected.changes);
      const permitted = withoutOtherSpellings(chosen, review, host);
      const declined = await askAboutHostRun(permitted, options.yes);
      const outcome = await withProgress('applying', () =>
        applyChanges(review, omitChanges(permitted, declined), host, {
          heldCommits,
          force: options.force,
          onBackup: (backup) => announceBackup(backup, host),
          onProgress: setProgress,
        }),
      );
      report(outcome, review, host);
      const status = await applyProtectedFiles(project, names, options.yes, host);
      return outcome.applied.length < chosen.length || hasFailure(outcome.commits) ? 1 : status;
    },
    resolveMovedFrom(options, host),
  );
}

/** No option applies these: the sandbox could not have written them under their usual spelling. */
function withoutOtherSpellings(chosen: Change[], { project }: Review, host: Host): Change[] {
  const refused = chosen.filter(({ spells }) => spells);
  const paths = new Set(refused.map(({ path }) => path));
  for (const { path, spells = '' } of refused.filter((change) => !paths.has(parentOf(change.path)))) {
    const word = shellWord(printable(relative(host.cwd, join(project, path))));
    say(
      `refused ${printable(path)}: this folder ignores case, so it would change the protected ${printable(spells)}.\n` +
        `To drop it: ${host.sbx} discard ${word}`,
    );
  }
  return omitChanges(chosen, refused);
}

/** Returns the changes that the user declines. Host-run files are always listed, with `--yes` too. */
async function askAboutHostRun(chosen: Change[], yes: boolean | undefined): Promise<Change[]> {
  const hostRunChanges = chosen.filter(({ hostRun }) => hostRun);
  if (hostRunChanges.length === 0) return [];
  say(
    ['your tools will run these, outside the sandbox:', ...describeHostRun(listHostRun(hostRunChanges))].join(
      '\n',
    ),
  );
  return (await confirm('Apply these host-run files too?', yes))
    ? []
    : [...hostRunChanges, ...findRemovalsAbove(chosen, hostRunChanges)];
}

function report({ applied, conflicts, failures, left, commits }: Applied, review: Review, host: Host): void {
  const counts = (changes: Change[]): string => describeCounts(countChanges(changes));
  if (applied.length > 0) say(`applied: ${counts(applied)}.`);
  for (const { path, now } of conflicts) {
    const theirs = now
      ? `The sandbox's is ${shellWord(printable(join(treeOf(review), path)))}`
      : 'The sandbox deleted it.';
    say(`conflict: you changed ${printable(path)} too, so yours is untouched.\n${theirs}`);
  }
  if (conflicts[0]) {
    const example = shellWord(printable(relative(host.cwd, join(review.project, conflicts[0].path)) || '.'));
    say(
      `to keep yours: ${host.sbx} discard ${example}\nTo take the sandbox's: ${host.sbx} apply --force ${example}`,
    );
  }
  for (const { change, reason } of failures) {
    say(`could not apply ${printable(change.path)} (${reason}). Fix that, then apply again.`);
  }
  describeCommits(commits).forEach(say);
  if (left.length > 0) say(`still pending: ${counts(left)}.`);
}
