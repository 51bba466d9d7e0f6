import {
  chmodSync,
  closeSync,
  constants,
  lstatSync,
  openSync,
  readdirSync,
  statSync,
  type Stats,
} from 'node:fs';
import { errnoOf } from '../text/errors.js';
import { joinRelative, encodePath, decodePath, parentOf } from './names.js';
import { countProgress, pollProgress } from './progress.js';
import { isWorkingFolderHeld, WorkingFolder } from './working-folder.js';

// Trees that a sandbox wrote, or is writing. Names may be any bytes, and no link is ever followed.

export type EntryKind = 'file' | 'link' | 'folder';

export interface TreeEntry {
  /** A whiteout is an overlay's mark for a deleted path. */
  kind: EntryKind | 'whiteout' | 'special';
  /** Without the setuid, setgid and sticky bits. */
  mode: number;
  stats: Stats;
}

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;

/** Node has no openat(). On Linux, /proc gives a path that stays with what is open, whatever takes its name. */
export const hasDescriptorPaths = process.platform === 'linux';

export const pathOfDescriptor = (descriptor: number, path: string): string =>
  hasDescriptorPaths ? `/proc/self/fd/${descriptor}` : path;

/** One open folder at a time, so that a tree of any depth takes neither stack nor descriptors. */
class FolderCursor {
  /** A safe path to the current folder. */
  held: string;
  #path: string;
  #descriptor?: number;
  readonly #workingFolder?: WorkingFolder;

  /** `isAlone` says that no path of an enclosing walk is used while this one lasts. */
  constructor(root: string, isAlone = true) {
    this.held = this.#path = root;
    if (!hasDescriptorPaths && (isAlone || !isWorkingFolderHeld())) this.#workingFolder = new WorkingFolder();
  }

  enter(name: string): void {
    const place = `${this.held}/${name}`;
    const descriptor = openSync(encodePath(place), O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    this.#closeFolder();
    this.#descriptor = descriptor;
    this.#path = `${this.#path}/${name}`;
    this.#workingFolder?.enter(place, { path: this.#path, descriptor });
    this.held = this.#workingFolder ? '.' : pathOfDescriptor(descriptor, place);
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
    this.#closeFolder();
    this.#workingFolder?.release();
  }

  #closeFolder(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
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

/**
 * Calls `use` with a safe path to a folder. Without /proc only one walk at a time can have safe paths, so inside
 * another walk this is for a tree that no sandbox is writing, unless it `isAlone`.
 */
export function withConfinedFolder<T>(
  root: string,
  folder: string,
  use: (held: string) => T,
  { prepare, isAlone = false }: { prepare?: PrepareFolder; isAlone?: boolean } = {},
): T {
  pollProgress();
  const cursor = new FolderCursor(root, isAlone);
  try {
    cursor.descend(folder, prepare);
    return use(cursor.held);
  } finally {
    cursor.close();
  }
}

function lastNameOf(path: string): string {
  const name = path.slice(path.lastIndexOf('/') + 1);
  refuseSpecialName(path.startsWith('/') ? '' : name, path);
  return name;
}

/** Calls `use` with a safe path to an entry, which need not exist. `use` must use no path of an enclosing walk. */
export function withPreparedPath<T>(
  root: string,
  path: string,
  use: (place: string) => T,
  prepare?: PrepareFolder,
): T {
  const name = lastNameOf(path);
  return withConfinedFolder(root, parentOf(path), (held) => use(`${held}/${name}`), {
    prepare,
    isAlone: true,
  });
}

/**
 * As `withConfinedFolder`, for an entry. To copy between two trees, put the one that a sandbox may be writing
 * outermost. `make` is called for each folder that is missing on the way.
 */
export function withConfinedPath<T>(
  root: string,
  path: string,
  use: (place: string) => T,
  make?: PrepareFolder,
): T {
  const name = lastNameOf(path);
  const prepare = make && whereMissing(make);
  return withConfinedFolder(root, parentOf(path), (held) => use(`${held}/${name}`), { prepare });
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

export function readEntry(place: string): TreeEntry | undefined {
  const stats = lstatSync(encodePath(place), { throwIfNoEntry: false });
  return stats && { kind: kindOf(stats), mode: stats.mode & 0o777, stats };
}

function kindOf(stats: Stats): TreeEntry['kind'] {
  if (stats.isFile()) return 'file';
  if (stats.isDirectory()) return 'folder';
  if (stats.isSymbolicLink()) return 'link';
  return stats.isCharacterDevice() && stats.rdev === 0 ? 'whiteout' : 'special';
}

export const findEntry = (root: string, path: string): TreeEntry | undefined =>
  ifPresent(() => withPreparedPath(root, path, readEntry));

const readNames = (held: string): string[] => readdirSync(encodePath(held), 'buffer').map(decodePath);

export const listNames = (root: string, folder: string): string[] =>
  ifPresent(() => withConfinedFolder(root, folder, readNames, { isAlone: true })) ?? [];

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
        countProgress();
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
  chmodSync(root, statSync(root).mode | 0o700);
  walkTree(root, '', (_, { kind, mode }, place) => {
    const needed = OWNER_ACCESS[kind] ?? 0;
    if ((mode & needed) !== needed) chmodSync(encodePath(place), mode | needed);
  });
}
