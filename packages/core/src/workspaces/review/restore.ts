import { basename } from 'node:path';
import { setProgress, withProgress } from '../../host/progress.js';
import { findEntry, walkTree } from '../../host/tree.js';
import { describeFailure, orderChanges, type Applied } from './apply.js';
import { BACKUP_DRAFT, type Backup, type SaveEntry } from './backup.js';
import { areAlike } from '../../host/content.js';
import { writeChange } from './write-change.js';
import { byPath, type Change } from './record.js';

/** The changes that would put a backup's files back into a project. */
export function planRestore({ files }: Backup, project: string): Change[] {
  const changes: Change[] = [];
  walkTree(files, '', (path, saved) => {
    const { kind } = saved;
    if (kind === 'special' || kind === 'whiteout' || basename(path) === BACKUP_DRAFT) return;
    const own = findEntry(project, path);
    if (own?.kind === 'folder' && kind === 'folder') return;
    if (areAlike(path, [project, own], [files, saved])) return;
    changes.push({ path, was: own && (own.kind === 'folder' ? 'folder' : 'file'), now: kind, base: '' });
    if (own?.kind !== 'folder') return;
    walkTree(project, path, (inner) => {
      changes.push({ path: inner, was: 'file', base: '' });
    });
  });
  return changes.sort(byPath);
}

/** The backup is only read, and what is in the way goes to `save`, so a restore loses nothing either. */
export function restoreFiles(
  backup: Backup,
  project: string,
  changes: Change[],
  save: SaveEntry,
): Pick<Applied, 'applied' | 'failures'> {
  const transfer = { project, source: backup.files, id: backup.id, save };
  const outcome: Pick<Applied, 'applied' | 'failures'> = { applied: [], failures: [] };
  const restore = (change: Change, index: number): void => {
    setProgress(index, changes.length);
    try {
      if (writeChange(transfer, change)) outcome.applied.push(change);
      else outcome.failures.push({ change, reason: 'something else is in its place' });
    } catch (error) {
      outcome.failures.push({ change, reason: describeFailure(error, project) });
    }
  };
  withProgress('restoring', () => orderChanges(changes).forEach(restore));
  return outcome;
}
