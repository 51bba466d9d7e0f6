import * as fs from 'node:fs';
import { join } from 'node:path';
import { cloneEntry, flushFile, makeFolder } from '../../host/content.js';
import { lstat, makePrivateFolder, removeTree } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { listFolderIfExists } from '../../host/read-file.js';
import { findEntry, readEntry, withConfinedPath, type TreeEntry } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { DAY_MS } from '../../model/time.js';
import { newRunId } from '../../state/places.js';
import { loadState, saveState } from '../../state/stored.js';
import { attempt } from '../../text/errors.js';
import { explainFullDisk } from './full-disk.js';
import { identifyProject } from './moved-project.js';

export const BACKUP_DAYS = 14;
/** The name of a copy that is not whole yet. */
export const BACKUP_DRAFT = '.sbx-draft-backup';

interface BackupRecord {
  project: string;
  identity?: string;
  created: string;
}

/** The user's files that one apply or restore replaced or deleted. */
export interface Backup extends BackupRecord {
  id: string;
  /** Holds them under their paths in the project. */
  files: string;
}

/** Saves an entry of the project that is about to go. With `mayMove`, it can be gone afterwards. */
export type SaveEntry = (path: string, place: string, entry: TreeEntry, mayMove: boolean) => void;

const backupsFolder = (host: Host): string => join(host.folders.state, 'replaced');

/** Newest first. */
export function listBackups(host: Host): Backup[] {
  const ids = listFolderIfExists(backupsFolder(host)).sort().reverse();
  return ids.flatMap((id) => {
    const record = loadState<BackupRecord>(join(backupsFolder(host), id, 'backup.json'));
    return record ? [{ ...record, id, files: join(backupsFolder(host), id, 'files') }] : [];
  });
}

export function removeExpiredBackups(host: Host): void {
  for (const id of listFolderIfExists(backupsFolder(host))) {
    const folder = join(backupsFolder(host), id);
    const age = Date.now() - (lstat(folder)?.mtimeMs ?? Date.now());
    if (age > BACKUP_DAYS * DAY_MS) attempt(() => removeTree(folder));
  }
}

/** The backup is made on first use. `announce` is called before anything goes, so a killed apply has told of it. */
export function startBackup(project: string, host: Host, announce: (backup: Backup) => void): SaveEntry {
  let files: string | undefined;
  const createBackup = (): string => {
    const id = newRunId();
    const record = { project, identity: identifyProject(project), created: new Date().toISOString() };
    const recordFile = join(backupsFolder(host), id, 'backup.json');
    saveState(recordFile, record);
    flushFile(recordFile);
    const backup = { ...record, id, files: makePrivateFolder(join(backupsFolder(host), id, 'files')) };
    announce(backup);
    return backup.files;
  };
  const makeParent = (place: string, path: string): void =>
    makeFolder(place, findEntry(project, path)?.mode ?? 0o755);
  return (path, place, entry, mayMove) => {
    try {
      files ??= createBackup();
      withConfinedPath(files, path, (to) => saveEntry(place, to, entry, mayMove), makeParent);
    } catch (error) {
      throw explainFullDisk(error, backupsFolder(host), 'Your version must be saved there first.');
    }
  };
}

function saveEntry(from: string, to: string, entry: TreeEntry, mayMove: boolean): void {
  if (entry.kind === 'folder') {
    if (!readEntry(to)) makeFolder(to, entry.mode);
    return;
  }
  if (entry.kind !== 'file' && entry.kind !== 'link') return;
  // A file with a second name is copied, since an edit under that name would change the backup.
  if (entry.kind === 'file' && entry.stats.nlink === 1) {
    const share = mayMove ? fs.renameSync : fs.linkSync;
    attempt(() => share(encodePath(from), encodePath(to)));
    if (readEntry(to)) return;
  }
  // Under its own name only when whole, or a restore could put half a file back.
  const draft = `${to.slice(0, to.lastIndexOf('/'))}/${BACKUP_DRAFT}`;
  try {
    cloneEntry(from, draft, entry);
    if (entry.kind === 'file') flushFile(draft);
    fs.renameSync(encodePath(draft), encodePath(to));
  } finally {
    fs.rmSync(encodePath(draft), { force: true });
  }
}
