import {
  chmodSync,
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readSync,
  renameSync,
  rmdirSync,
  rmSync,
  statSync,
  unlinkSync,
  writeFileSync,
  type Stats,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt } from '../text/errors.js';
import { joinRelative } from './names.js';
import { countProgress } from './progress.js';

const QUIETLY = { throwIfNoEntry: false };

export const lstat = (path: string): Stats | undefined => attempt(() => lstatSync(path, QUIETLY));

export const stat = (path: string): Stats | undefined => attempt(() => statSync(path, QUIETLY));

/** Empty for every failure. Where an unreadable folder matters, use `listFolderIfExists`. */
export const listFolder = (path: string): string[] =>
  (existsSync(path) && attempt(() => readdirSync(path))) || [];

export const MEGABYTE = 1024 * 1024;

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

export const randomName = (): string => Math.random().toString(36).slice(2, 8).padEnd(6, '0');

/** Readers see the old content or the new, never a part. A link at the path is replaced, not followed. */
export function replaceFile(path: string, content: string | Uint8Array, mode = 0o600): void {
  const draft = join(dirname(path), `.sbx-${randomName()}`);
  try {
    writeFileSync(draft, content, { flag: 'wx', mode });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

// With a name added, still well below the 4,096 bytes that Linux allows a path.
const LONGEST_PATH_BYTES = 2048;

/** Removes a tree of any depth without following links, also where the sandbox took permissions away. */
export function removeTree(path: string | Buffer): void {
  const root = Buffer.from(path);
  const slash = Buffer.from('/');
  const waiting = [root];
  const folders: Buffer[] = [];
  for (let next = waiting.pop(); next; next = waiting.pop()) {
    countProgress();
    const stats = lstatSync(next, QUIETLY);
    if (!stats?.isDirectory()) {
      if (stats) unlinkSync(next);
      continue;
    }
    if ((stats.mode & 0o700) !== 0o700) chmodSync(next, 0o700);
    if (next.length - root.length > LONGEST_PATH_BYTES) {
      const shorter = Buffer.concat([root, Buffer.from(`/.sbx-${randomName()}`)]);
      renameSync(next, shorter);
      next = shorter;
    }
    folders.push(next);
    for (const name of readdirSync(next, 'buffer')) waiting.push(Buffer.concat([next, slash, name]));
  }
  for (const folder of folders.reverse()) rmdirSync(folder);
}

/** Everything but folders below a folder, relative to it. Links are not followed. */
export function filesUnder(folder: string): string[] {
  const files: string[] = [];
  const waiting = [''];
  for (let next = waiting.pop(); next !== undefined; next = waiting.pop()) {
    const location = `${folder}/${next}`;
    for (const entry of attempt(() => readdirSync(location, { withFileTypes: true })) ?? []) {
      countProgress();
      (entry.isDirectory() ? waiting : files).push(joinRelative(next, entry.name));
    }
  }
  return files.sort();
}

export function firstBytes(file: string, count = 256): string {
  const descriptor = attempt(() => openSync(file, 'r'));
  if (descriptor === undefined) return '';
  const buffer = Buffer.alloc(count);
  const length = attempt(() => readSync(descriptor, buffer));
  closeSync(descriptor);
  return buffer.toString('utf8', 0, length);
}
