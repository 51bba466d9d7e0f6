import * as fs from 'node:fs';
import { errnoOf } from '../text/errors.js';
import { joinRelative, encodePath, decodePath, parentOf } from './names.js';

// Trees that a sandbox wrote, or is writing. Names may be any bytes, and no link is ever followed.

export type EntryKind = 'file' | 'link' | 'folder';

export interface TreeEntry {
  /** A whiteout is an overlay's mark for a deleted path. */
  kind: EntryKind | 'whiteout' | 'special';
  /** Without the setuid, setgid and sticky bits. */
  mode: number;
  stats: fs.Stats;
}

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = fs.constants;

/** A path that stays with what is open, whatever takes its name. Node has no openat(). */
export const pathOfDescriptor = (descriptor: number, path: string): string =>
  process.platform === 'linux' ? `/proc/self/fd/${descriptor}` : path;

/** One open folder at a time, so that a tree of any depth takes neither stack nor descriptors. */
class FolderCursor {
  /** A safe path to the current folder. */
  held: string;
  #descriptor?: number;

  constructor(root: string) {
    this.held = root;
  }

  enter(name: string): void {
    const place = `${this.held}/${name}`;
    const descriptor = fs.openSync(encodePath(place), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    this.close();
    this.#descriptor = descriptor;
    this.held = pathOfDescriptor(descriptor, place);
  }

  descend(folder: string, prepare?: PrepareFolder): void {
    let path = '';
    for (const name of folder === '' ? [] : folder.split('/')) {
      refuseSpecialName(name, folder);
      path = joinRelative(path, name);
      prepare?.(`${this.held}/${name}`, path);
      this.enter(name);
    }
  }

  close(): void {
    if (this.#descriptor !== undefined) fs.closeSync(this.#descriptor);
    this.#descriptor = undefined;
  }
}

function refuseSpecialName(name: string, path: string): void {
  if (name === '' || name === '.' || name === '..') {
    throw new RangeError(`${path} is not a plain relative path`);
  }
}

/** Called for each folder on the way, before it is opened. */
export type PrepareFolder = (place: string, path: string) => void;

/** Makes the folders that are missing on the way, and leaves the others alone. */
export const whereMissing =
  (make: PrepareFolder): PrepareFolder =>
  (place, path) => {
    if (!readEntry(place)) make(place, path);
  };

/** Calls `use` with a safe path to a folder. */
export function withConfinedFolder<T>(
  root: string,
  folder: string,
  use: (held: string) => T,
  prepare?: PrepareFolder,
): T {
  const cursor = new FolderCursor(root);
  try {
    cursor.descend(folder, prepare);
    return use(cursor.held);
  } finally {
    cursor.close();
  }
}

/** Calls `use` with a safe path to an entry, which need not exist. */
export function withPreparedPath<T>(
  root: string,
  path: string,
  use: (place: string) => T,
  prepare?: PrepareFolder,
): T {
  const name = path.slice(path.lastIndexOf('/') + 1);
  refuseSpecialName(path.startsWith('/') ? '' : name, path);
  return withConfinedFolder(root, parentOf(path), (held) => use(`${held}/${name}`), prepare);
}

/** The same, and `make` is called for each folder that is missing on the way. */
export const withConfinedPath = <T>(
  root: string,
  path: string,
  use: (place: string) => T,
  make?: PrepareFolder,
): T => withPreparedPath(root, path, use, make && whereMissing(make));

/** Runs a step that finds nothing if the path is missing, or lies behind a file or a link. */
export function ifPresent<T>(step: () => T): T | undefined {
  try {
    return step();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ELOOP'].includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

export function readEntry(place: string): TreeEntry | undefined {
  const stats = fs.lstatSync(encodePath(place), { throwIfNoEntry: false });
  return stats && { kind: kindOf(stats), mode: stats.mode & 0o777, stats };
}

function kindOf(stats: fs.Stats): TreeEntry['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isCharacterDevice() && stats.rdev === 0 ? 'whiteout' : 'special';
}

export const findEntry = (root: string, path: string): TreeEntry | undefined =>
  ifPresent(() => withConfinedPath(root, path, readEntry));

const readNames = (held: string): string[] => fs.readdirSync(encodePath(held), 'buffer').map(decodePath);

export const listNames = (root: string, folder: string): string[] =>
  ifPresent(() => withConfinedFolder(root, folder, readNames)) ?? [];

/** Returns false to stay out of a folder. */
export type Visit = (path: string, entry: TreeEntry, place: string) => boolean | void;

/** Visits everything below a folder, each folder before what it holds. */
export function walkTree(root: string, start: string, visit: Visit): void {
  const waiting = [start];
  const visitBranch = (cursor: FolderCursor, top: string): void => {
    cursor.descend(top);
    for (let folder = top; ;) {
      let next: string | undefined;
      for (const name of readNames(cursor.held)) {
        const [path, place] = [joinRelative(folder, name), `${cursor.held}/${name}`];
        const entry = readEntry(place);
        if (!entry || visit(path, entry, place) === false || entry.kind !== 'folder') continue;
        if (next === undefined) next = name;
        else waiting.push(path);
      }
      if (next === undefined) return;
      cursor.enter(next);
      folder = joinRelative(folder, next);
    }
  };
  while (waiting.length > 0) {
    const cursor = new FolderCursor(root);
    try {
      ifPresent(() => visitBranch(cursor, waiting.pop() ?? ''));
    } finally {
      cursor.close();
    }
  }
}

const OWNER_ACCESS: Partial<Record<TreeEntry['kind'], number>> = { folder: 0o700, file: 0o400 };

/** Gives the owner back the access that a sandbox took away. Only for a tree that nothing writes any more. */
export function restoreOwnerAccess(root: string): void {
  fs.chmodSync(root, fs.statSync(root).mode | 0o700);
  walkTree(root, '', (_, { kind, mode }, place) => {
    const needed = OWNER_ACCESS[kind] ?? 0;
    if ((mode & needed) !== needed) fs.chmodSync(encodePath(place), mode | needed);
  });
}
