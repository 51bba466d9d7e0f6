import { settingsOf } from '#core/command/options.js';
import { print, printJson, say } from '#core/command/output.js';
import { SbxError } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { showPath } from '#core/host/names.js';
import { findProject } from '#core/project/root.js';
import { BACKUP_DAYS, listBackups, startBackup, type Backup } from '#core/review/backup.js';
import { identifyProject } from '#core/review/moved-project.js';
import { withReviewLock } from '#core/review/pending.js';
import { planRestore, restoreFiles } from '#core/review/restore.js';
import { matchChanges, withNewFolders, omitImpliedFolders } from '#core/review/select.js';
import { counted, quoted, shellWord } from '#core/text/printable.js';
import { table } from '#core/text/table.js';
import type { Invocation } from '../define/definer.js';
import { localTime } from './running.js';

export function announceBackup({ id, files }: Backup, host: Host): void {
  say(
    `the files that this replaces or deletes are kept for ${BACKUP_DAYS} days in ${shellWord(showPath(files))}\n` +
      `To get them back: ${host.sbx} restore ${id}`,
  );
}

export async function restore({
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
    for (const { change, reason } of failures) say(`could not restore ${showPath(change.path)} (${reason}).`);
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
  const rows = backups.map(({ id, created, project }) => [id, localTime(created), showPath(project)]);
  if (json) printJson(backups);
  else print(rows.length > 0 ? table([['ID', 'SAVED', 'PROJECT'], ...rows]) : 'No replaced files are kept.');
  return 0;
}
