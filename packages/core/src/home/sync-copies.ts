import { join } from 'node:path';
import { writeConfined } from '../host/confined.js';
import { lstat } from '../host/files.js';
import { detectDataFormat, parseDataText } from '../text/data-formats.js';
import type { DataTable } from '../text/data-values.js';
import type { UserFile } from './copy-in.js';
import { mergeIntoHomeFile, removeHomeFile } from './home-file.js';
import { describeFailedMerge, type HomeNotices } from './notices.js';

// Raise this when copies are made differently, and existing homes get theirs again.
const COPY_REVISION = 2;

/** One copy in a home. With neither `settings` nor `text`, it was written whole and not merged. */
export interface CopyRecord {
  stamp: string;
  /** Missing in the records of sbx 0.1.0. */
  revision?: number;
  /** What was merged in from a JSON file. */
  settings?: DataTable;
  /** What was merged in from TOML or YAML, which have values that JSON cannot store. */
  text?: string;
}

export type CopyRecords = Record<string, CopyRecord>;

/** Copies the user's files that changed since the last run, and takes back those that are gone. */
export async function syncCopies(
  home: string,
  files: UserFile[],
  earlier: CopyRecords,
  notices: HomeNotices,
): Promise<CopyRecords> {
  const records: CopyRecords = {};
  for (const file of files) {
    const before = earlier[file.path];
    const isCurrent =
      before?.stamp === file.stamp && before.revision === COPY_REVISION && lstat(join(home, file.path));
    const record = isCurrent ? before : await copyFile(home, file, before, notices);
    if (record) records[file.path] = record;
  }
  for (const [path, record] of Object.entries(earlier)) {
    if (records[path]) continue;
    const before = await recallSettings(path, record);
    if (!before) removeHomeFile(home, path);
    else if (await mergeIntoHomeFile(home, path, { before })) records[path] = record;
  }
  return records;
}

/** After a failure this returns the earlier record, so that the next run tries again. */
async function copyFile(
  home: string,
  file: UserFile,
  earlier: CopyRecord | undefined,
  notices: HomeNotices,
): Promise<CopyRecord | undefined> {
  const { path, stamp, mode } = file;
  const copy = await (await import('./user-copy.js')).readUserCopy(file, notices);
  if (!copy) return earlier;
  const { bytes, settings } = copy;
  const record = { stamp, revision: COPY_REVISION };
  const writeWhole = (): void => writeConfined(home, path, bytes, mode | 0o600);
  if (!settings) {
    writeWhole();
    return record;
  }
  const change = { now: settings.cleaned, source: bytes };
  const before = earlier && (await recallSettings(path, earlier));
  if (earlier && !before) {
    // sbx 0.1.0 copied TOML and YAML whole, credentials included. Taking back the original removes them.
    const isMerged =
      earlier.stamp === stamp &&
      !(await mergeIntoHomeFile(home, path, { ...change, before: settings.original }));
    if (!isMerged) writeWhole();
  } else {
    const problem = await mergeIntoHomeFile(home, path, { ...change, before });
    if (problem) {
      notices.always.push(describeFailedMerge(path, problem));
      return earlier;
    }
  }
  if (detectDataFormat(path) === 'json') return { ...record, settings: settings.cleaned };
  return { ...record, text: bytes.toString() };
}

export async function recallSettings(
  path: string,
  { settings, text }: CopyRecord,
): Promise<DataTable | undefined> {
  if (text === undefined) return settings;
  return (await parseDataText(text, detectDataFormat(path) ?? 'json', { exact: true })) as DataTable;
}
