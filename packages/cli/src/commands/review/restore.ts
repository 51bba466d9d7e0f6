import type { Command } from 'commander';
import { addSettings, print, printJson, say, settingsOf } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { counted, printable, quoted, SbxError, shellWord, table } from '#core/internal/text.js';
import {
  BACKUP_DAYS,
  identifyProject,
  listBackups,
  matchChanges,
  omitImpliedFolders,
  planRestore,
  restoreFiles,
  startBackup,
  withNewFolders,
  withReviewLock,
  type Backup,
} from '#core/internal/workspaces.js';
import { asAction, type Invocation } from '../invocation.js';
import { localTime } from '../local-time.js';

export function defineRestore(command: Command): void {
  addSettings(command, ['project']).option('--json', 'the list as JSON').action(asAction(restore));
}

export function announceBackup({ id, files }: Backup, host: Host): void {
  say(
    `the files that this replaces or deletes are kept for ${BACKUP_DAYS} days in ${shellWord(printable(files))}\n` +
      `To get them back: ${host.sbx} restore ${id}`,
  );
}

async function restore({
  args: [id, ...paths],
  options,
  command,
  host,
}: Invocation<{ json?: boolean }>): Promise<number> {
  if (id === undefined) return printBackups(host, options.json);
  const asked = settingsOf(command, host).project;
  const project = findProject(host, asked);
  const backup = listBackups(host).find((each) => each.id === id);
  if (!backup) {
    throw new SbxError('bad-input', `nothing is kept as ${quoted(id)}. To list what is: ${host.sbx} restore`);
  }
  if (asked === undefined && backup.project !== project && backup.identity !== identifyProject(project)) {
    const advice = 'Change to that folder, or name the one to restore into with --project.';
    throw new SbxError('bad-input', `${id} holds files of ${quoted(backup.project)}. ${advice}`);
  }
  return withReviewLock(project, host, async () => {
    const changes = planRestore(backup, project);
    const refuse = (path: string): string =>
      `nothing to restore at ${quoted(path)}: it is not in ${quoted(backup.files)}, or is the same there.`;
    const chosen = withNewFolders(changes, matchChanges({ project, changes }, paths, host, refuse));
    const save = startBackup(project, host, (displaced) => announceBackup(displaced, host));
    const { applied, failures } = restoreFiles(backup, project, chosen, save);
    say(`restored: ${counted(omitImpliedFolders(applied.filter(({ now }) => now)).length, 'file')}.`);
    for (const { change, reason } of failures) {
      say(`could not restore ${printable(change.path)} (${reason}).`);
    }
    return failures.length > 0 ? 1 : 0;
  });
}

function printBackups(host: Host, json: boolean | undefined): number {
  const backups = listBackups(host).map(({ id, project, created, files }) => ({
    id,
    project,
    created,
    files,
  }));
  const rows = backups.map(({ id, created, project }) => [id, localTime(created), printable(project)]);
  if (json) printJson(backups);
  else print(rows.length > 0 ? table([['ID', 'SAVED', 'PROJECT'], ...rows]) : 'No replaced files are kept.');
  return 0;
}
