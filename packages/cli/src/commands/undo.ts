import type { Command } from 'commander';
import { addSettings, confirm, print, printJson, say, settingsOf } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { counted, printable, quoted, SbxError, table } from '#core/internal/text.js';
import {
  describeNotKept,
  listUndoRecords,
  UNDO_LIMITS,
  undoChanges,
  withUndoPlan,
  type UndoRecord,
} from '#core/internal/undo.js';
import {
  matchChanges,
  omitImpliedFolders,
  withNewFolders,
  withReviewLock,
  type Change,
} from '#core/internal/workspaces.js';
import { asAction, type Invocation } from './invocation.js';
import { localTime } from './local-time.js';

interface Options {
  yes?: boolean;
  list?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const RUN_ID = /^\d{8}-\d{6}/;

export function defineUndo(command: Command): void {
  addSettings(command, ['project'])
    .option('--yes', 'restore without asking')
    .option('--dry-run', 'only show what would change')
    .option('--list', 'list the runs that can be undone')
    .option('--json', 'the changes or the list as JSON')
    .action(asAction(undo));
}

async function undo({ args, options, command, host }: Invocation<Options>): Promise<number> {
  const project = findProject(host, settingsOf(command, host).project);
  const records = listUndoRecords(project, host);
  if (options.list) return printRecords(records, options.json);
  const id = RUN_ID.test(args[0] ?? '') ? args[0] : undefined;
  const paths = id ? args.slice(1) : args;
  const record = findRecord(records, id, host);
  const moment = `${record.agent ? `the run of ${printable(record.agent)}` : 'the undo'} at ${localTime(record.created)}`;
  return withReviewLock(project, host, () =>
    withUndoPlan(record, project, host, async (plan) => {
      const refuse = (path: string): string =>
        `nothing to undo at ${quoted(path)}. To see what can be undone: ${host.sbx} undo --dry-run`;
      if (record.notKept.length > 0) say(describeNotKept(record.notKept, host.sbx));
      for (const { path, why } of plan.skipped) say(`cannot restore ${printable(path)}: ${printable(why)}.`);
      const { changes } = plan;
      const chosen = withNewFolders(changes, matchChanges({ project, changes }, paths, host, refuse));
      const shown = omitImpliedFolders(chosen).map((change) => ({
        path: change.path,
        action: nameAction(change),
      }));
      if (options.json) {
        printJson({ id: record.id, changes: shown, skipped: plan.skipped, notKept: record.notKept });
      }
      const status = plan.skipped.length > 0 && paths.length === 0 ? 1 : 0;
      if (shown.length === 0) {
        say(`nothing to undo since ${moment}.`);
        return status;
      }
      say(`back to before ${moment}. Your own edits since then go too; commits and the index stay.`);
      if (!options.json) print(table(shown.map(({ action, path }) => [action, printable(path)])));
      if (options.dryRun) return 0;
      if (!(await confirm(`Change ${counted(shown.length, 'file')}?`, options.yes))) return 1;
      const { applied, failures } = undoChanges(plan, chosen, project, host, (undoId) =>
        say(`To take this back, within ${UNDO_LIMITS.days} days: ${host.sbx} undo ${undoId}`),
      );
      say(`undone: ${counted(omitImpliedFolders(applied).length, 'file')}.`);
      for (const { change, reason } of failures) {
        say(`could not restore ${printable(change.path)} (${reason}).`);
      }
      return failures.length > 0 ? 1 : status;
    }),
  );
}

function nameAction({ was, now }: Change): 'remove' | 'revert' | 'restore' {
  if (!now) return 'remove';
  return was ? 'revert' : 'restore';
}

function findRecord(records: UndoRecord[], id: string | undefined, host: Host): UndoRecord {
  const record = records.find((each) => (id ? each.id.startsWith(id) : each.agent));
  if (record) return record;
  throw new SbxError(
    'bad-input',
    id
      ? `this project has no record of ${quoted(id)}. To list those it has: ${host.sbx} undo --list`
      : "no run is recorded for this project. sbx records an agent's run at the top of a git work tree, " +
          `without --review, and keeps it for ${UNDO_LIMITS.days} days.`,
  );
}

function printRecords(records: UndoRecord[], json: boolean | undefined): number {
  const rows = records.map(({ id, created, agent }) => [
    id,
    localTime(created),
    printable(agent ?? '(an undo)'),
  ]);
  if (json) printJson(records.map(({ id, created, agent }) => ({ id, created, agent })));
  else print(rows.length > 0 ? table([['ID', 'STARTED', 'AGENT'], ...rows]) : 'No run is recorded.');
  return 0;
}
