import { chmodSync, lstatSync, readdirSync, type Dirent } from 'node:fs';
import { listFolder, lstat } from '../host/files.js';
import { decodePath, encodePath, isUtf8, joinRelative } from '../host/names.js';
import { joinName } from '../host/paths.js';
import { countProgress } from '../host/progress.js';
import { attempt, errnoOf } from '../text/errors.js';

export interface Entry {
  /** Relative to the project. Bytes that are not UTF-8 are held as `host/names.ts` says. */
  path: string;
  name: string;
  /** `closed` is a folder that cannot be listed or entered, so nothing is known of what it holds. */
  kind: 'file' | 'folder' | 'link' | 'socket' | 'closed';
}

const DEPENDENCY_FOLDERS = new Set([
  '.git',
  'node_modules',
  'bower_components',
  '.pnpm-store',
  '.venv',
  'site-packages',
  '__pycache__',
  '.tox',
  '.nox',
  '.mypy_cache',
  '.gradle',
  '.next',
  '.direnv',
]);
const BUILDS_INTO_TARGET = ['Cargo.toml', 'pom.xml'];
// File times come from a coarser clock than ours.
const CLOCK_SLACK_MS = 2000;

/** The project's folders, each read from disk once however often it is walked. */
export class ProjectTree {
  readonly root: string;
  readonly #isNotable: (name: string) => boolean;
  readonly #listings = new Map<string, Entry[] | undefined>();
  readonly #names = new Map<string, string[]>();
  #readAt = Date.now();
  #wereClosed?: Set<string>;

  /**
   * Plain files are kept only if `isNotable` says so, which keeps large projects cheap.
   * `wereClosed` lists what could not be listed before a run. Any other such folder is opened up again.
   */
  constructor(root: string, isNotable: (name: string) => boolean, wereClosed?: string[]) {
    this.#wereClosed = wereClosed && new Set(wereClosed);
    this.root = root;
    this.#isNotable = (name) => isNotable(name) || BUILDS_INTO_TARGET.includes(name);
  }

  /** Visits every entry. `visit` may return false to stay out of a folder, or true to enter a dependency folder. */
  walk(visit: (entry: Entry, siblings: Entry[]) => boolean | undefined): void {
    const pending: Entry[] = [{ path: '', name: '', kind: 'folder' }];
    for (let folder = pending.pop(); folder; folder = pending.pop()) {
      if (!this.#listings.has(folder.path)) this.#listings.set(folder.path, this.#list(folder));
      const entries = this.#listings.get(folder.path);
      if (!entries) visit({ ...folder, kind: 'closed' }, []);
      for (const entry of entries ?? []) {
        const enter = visit(entry, entries ?? []);
        if (entry.kind === 'folder' && (enter ?? !holdsDependencies(entry, entries ?? []))) {
          pending.push(entry);
        }
      }
    }
  }

  /** The root, as the empty path, and each folder that a walk meets. */
  readonly listFolders = (): string[] => {
    const paths = [''];
    this.walk(({ path, kind }) => {
      if (kind === 'folder') paths.push(path);
      return undefined;
    });
    return paths;
  };

  /** Every name in a folder, given by its absolute path. One that holds a notable file is not read again. */
  readonly listNames = (folder: string): string[] => this.#names.get(folder) ?? listFolder(folder);

  /** Forgets the folders that changed since they were read. No process can set a change time back. */
  refresh(): void {
    const since = this.#readAt - CLOCK_SLACK_MS;
    this.#readAt = Date.now();
    const folders = [...this.#listings.keys()];
    const changed = new Set(folders.filter((path) => (lstat(this.#locate(path))?.ctimeMs ?? since) >= since));
    this.#wereClosed ??= new Set(folders.filter((path) => !this.#listings.get(path)));
    for (const path of changed) {
      this.#listings.delete(path);
      this.#names.delete(this.#locate(path));
    }
  }

  #locate(path: string): string {
    return path ? joinName(this.root, path) : this.root;
  }

  #list(folder: Entry): Entry[] | undefined {
    const location = this.#locate(folder.path);
    if (this.#wereClosed?.has(folder.path) === false) reopenFolder(encodePath(location));
    let found: NamedDirent[];
    try {
      // With the dot, a folder that can be listed but not entered fails too. Nothing in it could be masked.
      found = readFolder(`${location}/.`);
    } catch (error) {
      return errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR' ? [] : undefined;
    }
    countProgress(found.length);
    const entries: Entry[] = [];
    for (const { name, dirent } of found) {
      if (dirent.isFile() && !this.#isNotable(name)) continue;
      const path = joinRelative(folder.path, name);
      entries.push({ path, name, kind: readKind(dirent) });
    }
    if (entries.some(({ kind }) => kind === 'file')) {
      this.#names.set(
        location,
        found.map(({ name }) => name),
      );
    }
    return entries;
  }
}

/** A sandbox could hide what it planted in a folder that can be entered but not listed. */
function reopenFolder(folder: Buffer): void {
  const stats = attempt(() => lstatSync(folder));
  if (stats?.isDirectory() && (stats.mode & 0o500) !== 0o500) {
    attempt(() => chmodSync(folder, stats.mode | 0o500));
  }
}

function readKind(dirent: NamedDirent['dirent']): Entry['kind'] {
  if (dirent.isDirectory()) return 'folder';
  if (dirent.isSymbolicLink()) return 'link';
  return dirent.isSocket() ? 'socket' : 'file';
}

interface NamedDirent {
  name: string;
  dirent: Dirent<string | Buffer>;
}

/** Reading names as bytes is slower, so that is done only in a folder with a name that did not decode. */
function readFolder(path: string): NamedDirent[] {
  const location = isUtf8(path) ? path : encodePath(path);
  const found = readdirSync(location, { withFileTypes: true });
  if (!found.some(({ name }) => name.includes('\ufffd'))) {
    return found.map((dirent) => ({ name: dirent.name, dirent }));
  }
  const raw = readdirSync(location, { withFileTypes: true, encoding: 'buffer' });
  return raw.map((dirent) => ({ name: decodePath(dirent.name), dirent }));
}

const holdsDependencies = ({ name }: Entry, siblings: Entry[]): boolean =>
  DEPENDENCY_FOLDERS.has(name) ||
  (name === 'target' && siblings.some((sibling) => BUILDS_INTO_TARGET.includes(sibling.name)));
