import { join } from 'node:path';
import { lstat, removeTree } from '../host/files.js';
import { listFolderIfExists } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { DAY_MS } from '../model/time.js';
import { attempt } from '../text/errors.js';
import { loadState, projectKey, saveState } from './stored.js';

export const UNDO_LIMITS = {
  fileMegabytes: 20,
  totalMegabytes: 200,
  files: 10_000,
  markedFiles: 1000,
  days: 14,
  records: 20,
};

/** A repository whose index was saved, which names the content of every file that had no change. */
export interface SavedRepository {
  /** Relative to the project. */
  path: string;
  gitFolder: string;
}

/** The project's files at the start of a run, or of an undo. Paths are relative to the project. */
export interface UndoRecord {
  id: string;
  /** The agent's name. Missing in the record of an undo. */
  agent?: string;
  created: string;
  repositories: SavedRepository[];
  /** Paths that did not exist. */
  absent: string[];
  /** Files and folders that git ignored, which an undo leaves alone even if the rules have changed. */
  ignored: string[];
  /** Files that were past a limit, or could not be read. */
  notKept: string[];
  /** For an undo: the backup that has the files it replaced. */
  backup?: string;
}

const undoRoot = (host: Host): string => join(host.folders.state, 'undo');
const projectFolder = (project: string, host: Host): string => join(undoRoot(host), projectKey(project));

export const undoFolderOf = (id: string, project: string, host: Host): string =>
  join(projectFolder(project, host), id);
export const keptFilesOf = (folder: string): string => join(folder, 'files');
export const savedIndexOf = (folder: string, position: number): string => join(folder, `index-${position}`);

/** Written last, so a folder without it is a record that was never finished. */
export const saveUndoRecord = (record: UndoRecord, project: string, host: Host): void =>
  saveState(join(undoFolderOf(record.id, project, host), 'record.json'), record);

/** Newest first. */
export const listUndoRecords = (project: string, host: Host): UndoRecord[] =>
  listFolderIfExists(projectFolder(project, host))
    .sort()
    .reverse()
    .flatMap((id) => loadState<UndoRecord>(join(undoFolderOf(id, project, host), 'record.json')) ?? []);

/** Removes the project's oldest records past the limit, and any project's that have expired. */
export function pruneUndoRecords(project: string, host: Host): void {
  const isExpired = (folder: string): boolean =>
    Date.now() - (lstat(folder)?.mtimeMs ?? Date.now()) > UNDO_LIMITS.days * DAY_MS;
  const own = projectFolder(project, host);
  for (const folder of listFolderIfExists(undoRoot(host)).map((key) => join(undoRoot(host), key))) {
    const records = listFolderIfExists(folder).sort().reverse();
    for (const [position, id] of records.entries()) {
      const isSurplus = folder === own && position >= UNDO_LIMITS.records;
      if (isSurplus || isExpired(join(folder, id))) attempt(() => removeTree(join(folder, id)));
    }
  }
}
