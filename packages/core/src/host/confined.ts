import { mkdirSync, unlinkSync } from 'node:fs';
import { attempt, errnoOf } from '../text/errors.js';
import { lstat, removeTree, replaceFile } from './files.js';
import { peekBytes } from './read-file.js';
import { withPreparedPath } from './tree.js';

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

export function writeConfined(
  root: string,
  relative: string,
  content: string | Uint8Array,
  mode?: number,
): void {
  const write = (path: string): void => {
    if (lstat(path)?.isDirectory()) removeTree(path);
    replaceFile(path, content, mode);
  };
  withConfinedEntry(root, relative, write, { create: true });
}
