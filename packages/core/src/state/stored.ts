import { dirname } from 'node:path';
import { digest } from '../host/digest.js';
import { makePrivateFolder, replaceFile } from '../host/files.js';
import { readTextIfExists } from '../host/read-file.js';
import { attempt, SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';

const FORMAT_VERSION = 1;

/** Writes one of sbx's own records. Each carries its format version, so that later releases can migrate it. */
export function saveState(path: string, record: object): void {
  makePrivateFolder(dirname(path));
  replaceFile(path, JSON.stringify({ version: FORMAT_VERSION, ...record }));
}

/** Reads a record of any size. Undefined if it is missing or is not JSON. One that cannot be read is an error. */
export function loadState<T extends object>(path: string): T | undefined {
  const text = readTextIfExists(path, { limit: Infinity });
  if (text === undefined) return undefined;
  const record = attempt(() => JSON.parse(text) as T & { version: number });
  if (record && record.version > FORMAT_VERSION) {
    throw new SbxError('unsupported', `${quoted(path)} was written by a newer sbx. Upgrade sbx to use it.`);
  }
  return record ?? undefined;
}

/** A folder name that is readable and belongs to one project alone. */
export const projectKey = (project: string): string =>
  `${project
    .split('/')
    .at(-1)
    ?.replace(/[^\w-]/g, '_')
    .slice(0, 40)}-${digest(project).slice(0, 16)}`;
