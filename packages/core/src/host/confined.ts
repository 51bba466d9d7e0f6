import {
  chmodSync,
  closeSync,
  constants,
  fchmodSync,
  mkdirSync,
  openSync,
  rmdirSync,
  unlinkSync,
} from 'node:fs';
import { attempt, errnoOf } from '../text/errors.js';
import { lstat, replaceFile } from './files.js';
import { O_PATH } from './held-folder.js';
import { encodePath } from './names.js';
import { peekBytes } from './read-file.js';
import {
  findEntry,
  hasDescriptorPaths,
  pathOfDescriptor,
  walkTree,
  withPreparedPath,
  type TreeEntry,
} from './tree.js';

// Access to a tree that a sandbox can write, perhaps at this very moment. No link is ever followed.

/**
 * Calls `use` with a path to `relative` whose folders are held open, so that none can be swapped for a link.
 * With `create`, missing folders are made and anything else in their place is removed.
 */
export function withConfinedEntry<T>(
  root: string,
  relative: string,
  use: (path: string) => T,
  { create = false } = {},
): T {
  return withPreparedPath(root, relative, use, create ? ensureFolder : undefined);
}

export function ensureFolder(path: string): void {
  const stats = lstat(path);
  if (stats?.isDirectory()) return;
  try {
    if (stats) unlinkSync(path);
    mkdirSync(path, 0o700);
  } catch (error) {
    // Another run of the same project may have been quicker.
    if (errnoOf(error) !== 'EEXIST') throw error;
  }
}

/** Undefined for every failure, so the caller must treat that as unsafe and never as missing. */
export const peekConfined = (root: string, relative: string): string | undefined =>
  attempt(() => withConfinedEntry(root, relative, (path) => peekBytes(path, { follow: false })))?.toString();

/** Removes an entry with all that it holds. `removeTree` would follow a folder that becomes a link meanwhile. */
export function removeConfined(root: string, relative: string): void {
  const top = findEntry(root, relative);
  if (!top) return;
  const folders: string[] = [];
  const visit = (path: string, { kind, mode }: TreeEntry, place: string): void => {
    if (kind !== 'folder') return unlinkSync(encodePath(place));
    if ((mode & 0o700) !== 0o700) unlockFolder(place);
    folders.push(path);
  };
  withPreparedPath(root, relative, (place) => visit(relative, top, place));
  if (top.kind === 'folder') walkTree(root, relative, visit);
  for (const folder of folders.reverse()) {
    withPreparedPath(root, folder, (place) => rmdirSync(encodePath(place)));
  }
}

/** By descriptor, since chmod() follows a link. Only Linux can open a folder that may not be read. */
function unlockFolder(place: string): void {
  const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;
  const descriptor = openSync(
    encodePath(place),
    (hasDescriptorPaths ? O_PATH : O_RDONLY) | O_DIRECTORY | O_NOFOLLOW,
  );
  try {
    if (hasDescriptorPaths) chmodSync(pathOfDescriptor(descriptor, place), 0o700);
    else fchmodSync(descriptor, 0o700);
  } finally {
    closeSync(descriptor);
  }
}

export function writeConfined(
  root: string,
  relative: string,
  content: string | Uint8Array,
  mode?: number,
): void {
  const write = (path: string): void => {
    if (lstat(path)?.isDirectory()) removeConfined(root, relative);
    replaceFile(path, content, mode);
  };
  withConfinedEntry(root, relative, write, { create: true });
}
