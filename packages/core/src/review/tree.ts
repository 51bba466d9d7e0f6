import * as fs from 'node:fs';
import { errnoOf } from '../errors.js';
import { below, bytesOf, nameOf, parentOf } from './names.js';

// Trees that a sandbox wrote, or is writing. Names may be any bytes, and no link is ever followed.

export type Kind = 'file' | 'link' | 'folder';

export interface Entry {
  /** A whiteout is an overlay's mark for a deleted path. */
  kind: Kind | 'whiteout' | 'special';
  /** Without the setuid, setgid and sticky bits. */
  mode: number;
  stats: fs.Stats;
}

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = fs.constants;

/** A path that stays with what is open, whatever takes its name. Node has no openat(). */
export const heldPath = (descriptor: number, path: string): string =>
  process.platform === 'linux' ? `/proc/self/fd/${descriptor}` : path;

function holding<T>(folder: string, use: (held: string) => T): T {
  const descriptor = fs.openSync(bytesOf(folder), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  try {
    return use(heldPath(descriptor, folder));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Calls `use` with a safe path to a folder. `make` is called for each folder that is missing on the way. */
export function inFolder<T>(
  root: string,
  folder: string,
  use: (held: string) => T,
  make?: (place: string, path: string) => void,
): T {
  if (folder === '') return use(root);
  const enter = (place: string): T => {
    if (make && !entryAt(place)) make(place, folder);
    return holding(place, use);
  };
  return at(root, folder, enter, make);
}

/** Calls `use` with a safe path to an entry, which need not exist. */
export function at<T>(
  root: string,
  path: string,
  use: (place: string) => T,
  make?: (place: string, path: string) => void,
): T {
  const name = path.slice(path.lastIndexOf('/') + 1);
  if (['', '.', '..'].includes(name)) throw new RangeError(`${path} is not a plain relative path`);
  return inFolder(root, parentOf(path), (held) => use(`${held}/${name}`), make);
}

/** Runs a step that finds nothing if the path is missing, or lies behind a file or a link. */
export function ifPresent<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function entryAt(place: string): Entry | undefined {
  const stats = fs.lstatSync(bytesOf(place), { throwIfNoEntry: false });
  return stats && { kind: kindOf(stats), mode: stats.mode & 0o777, stats };
}

function kindOf(stats: fs.Stats): Entry['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isCharacterDevice() && stats.rdev === 0 ? 'whiteout' : 'special';
}

export const lookUp = (root: string, path: string): Entry | undefined =>
  ifPresent(() => at(root, path, entryAt));

const namesAt = (held: string): string[] => fs.readdirSync(bytesOf(held), 'buffer').map(nameOf);

export const namesIn = (root: string, folder: string): string[] =>
  ifPresent(() => inFolder(root, folder, namesAt)) ?? [];

/** Returns false to stay out of a folder. */
export type Visit = (path: string, entry: Entry, place: string) => boolean | void;

/** Visits everything below a folder, each folder before what it holds. */
export function walk(root: string, start: string, visit: Visit): void {
  const descend = (held: string, folder: string): void => {
    for (const name of namesAt(held)) {
      const [path, place] = [below(folder, name), `${held}/${name}`];
      const entry = entryAt(place);
      if (entry && visit(path, entry, place) !== false && entry.kind === 'folder') {
        ifPresent(() => holding(place, (inner) => descend(inner, path)));
      }
    }
  };
  ifPresent(() => inFolder(root, start, (held) => descend(held, start)));
}

/** Gives the owner back the access that a sandbox took away. Only for a tree that nothing writes any more. */
export function openUp(root: string): void {
  fs.chmodSync(root, fs.statSync(root).mode | 0o700);
  walk(root, '', (_, { kind, mode }, place) => {
    const needed = kind === 'folder' ? 0o700 : kind === 'file' ? 0o400 : 0;
    if ((mode & needed) !== needed) fs.chmodSync(bytesOf(place), mode | needed);
  });
}
