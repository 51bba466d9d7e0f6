import { join } from 'node:path';
import { makePrivateFolder, removeTree } from '../../host/files.js';
import { collectFoldersAbove, joinRelative } from '../../host/names.js';
import { withProgress } from '../../host/progress.js';
import { findEntry, listNames } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { rebuildFiles, type Rebuilt } from '../../project/undo/rebuild.js';
import { newRunId } from '../../state/places.js';
import { saveUndoRecord, undoFolderOf, type UndoRecord } from '../../state/undo-records.js';
import { SbxError } from '../../text/errors.js';
import type { Applied } from './apply.js';
import { listBackups, removeExpiredBackups, startBackup, type Backup } from './backup.js';
import { byPath, type Change } from './record.js';
import { planRestore, restoreFiles } from './restore.js';

export interface UndoPlan extends Pick<Rebuilt, 'skipped'> {
  changes: Change[];
  /** Holds the versions to put back. */
  source: Backup;
}

/** Works out what an undo would change. The plan is good only while `use` lasts. */
export async function withUndoPlan<T>(
  record: UndoRecord,
  project: string,
  host: Host,
  use: (plan: UndoPlan) => Promise<T>,
): Promise<T> {
  const { id, created } = record;
  const tree = join(undoFolderOf(id, project, host), 'rebuilt');
  removeTree(tree);
  try {
    const { added, skipped } = await withProgress('rebuilding the earlier files', () =>
      rebuildFiles(record, project, makePrivateFolder(tree), host),
    );
    const backup = record.backup ? listBackups(host).find((each) => each.id === record.backup) : undefined;
    if (record.backup && !backup) {
      throw new SbxError(
        'bad-input',
        `the files that ${id} replaced are no longer kept, so it cannot be undone.`,
      );
    }
    const source = backup ?? { id, project, created, files: tree };
    const restored = withProgress('comparing', () => planRestore(source, project));
    const taken = new Set(restored.map(({ path }) => path));
    const removed = planRemovals(added, project, source.files).filter(({ path }) => !taken.has(path));
    const changes = [...restored, ...removed].sort(byPath);
    return await use({ changes, skipped, source });
  } finally {
    removeTree(tree);
  }
}

/** The files that were added, and the folders that hold nothing else. */
function planRemovals(added: string[], project: string, wanted: string): Change[] {
  const removals = new Map<string, Change>();
  for (const path of added) {
    const kind = findEntry(project, path)?.kind;
    if (kind === 'file' || kind === 'link') removals.set(path, { path, was: kind, base: '' });
  }
  for (const path of [...collectFoldersAbove([...removals.values()])].sort().reverse()) {
    const isEmptied = listNames(project, path).every((name) => removals.has(joinRelative(path, name)));
    if (isEmptied && !findEntry(wanted, path)) removals.set(path, { path, was: 'folder', base: '' });
  }
  return [...removals.values()];
}

/** Makes the changes. `announce` gets the id that undoes them, before anything goes. */
export function undoChanges(
  { source }: UndoPlan,
  changes: Change[],
  project: string,
  host: Host,
  announce: (id: string) => void,
): Pick<Applied, 'applied' | 'failures'> {
  const record: UndoRecord = {
    id: newRunId(),
    created: new Date().toISOString(),
    repositories: [],
    absent: changes.filter(({ was, now }) => now && now !== 'folder' && !was).map(({ path }) => path),
    ignored: [],
    notKept: [],
  };
  saveUndoRecord(record, project, host);
  announce(record.id);
  const save = startBackup(project, host, ({ id }) =>
    saveUndoRecord({ ...record, backup: id }, project, host),
  );
  const outcome = restoreFiles(source, project, changes, save);
  removeExpiredBackups(host);
  return outcome;
}
