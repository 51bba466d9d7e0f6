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
    const descriptor = fs.openSync(bytesOf(place), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    this.close();
    this.#descriptor = descriptor;
    this.held = heldPath(descriptor, place);
  }

  descend(folder: string, prepare?: PrepareFolder): void {
    let path = '';
    for (const name of folder === '' ? [] : folder.split('/')) {
      refuseSpecialName(name, folder);
      path = below(path, name);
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
    if (!entryAt(place)) make(place, path);
  };

/** Calls `use` with a safe path to a folder. */
export function inFolder<T>(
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
export function withEntryPath<T>(
  root: string,
  path: string,
  use: (place: string) => T,
  prepare?: PrepareFolder,
): T {
  const name = path.slice(path.lastIndexOf('/') + 1);
  refuseSpecialName(path.startsWith('/') ? '' : name, path);
  return inFolder(root, parentOf(path), (held) => use(`${held}/${name}`), prepare);
}

/** The same, and `make` is called for each folder that is missing on the way. */
export const at = <T>(root: string, path: string, use: (place: string) => T, make?: PrepareFolder): T =>
  withEntryPath(root, path, use, make && whereMissing(make));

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
  const waiting = [start];
  const visitBranch = (cursor: FolderCursor, top: string): void => {
    cursor.descend(top);
    for (let folder = top; ;) {
      let next: string | undefined;
      for (const name of namesAt(cursor.held)) {
        const [path, place] = [below(folder, name), `${cursor.held}/${name}`];
        const entry = entryAt(place);
        if (!entry || visit(path, entry, place) === false || entry.kind !== 'folder') continue;
        if (next === undefined) next = name;
        else waiting.push(path);
      }
      if (next === undefined) return;
      cursor.enter(next);
      folder = below(folder, next);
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

const OWNER_ACCESS: Partial<Record<Entry['kind'], number>> = { folder: 0o700, file: 0o400 };

/** Gives the owner back the access that a sandbox took away. Only for a tree that nothing writes any more. */
export function openUp(root: string): void {
  fs.chmodSync(root, fs.statSync(root).mode | 0o700);
  walk(root, '', (_, { kind, mode }, place) => {
    const needed = OWNER_ACCESS[kind] ?? 0;
    if ((mode & needed) !== needed) fs.chmodSync(bytesOf(place), mode | needed);
  });
}
