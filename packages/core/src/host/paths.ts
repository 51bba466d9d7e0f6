import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { attempt } from '../text/errors.js';
import { lstat } from './files.js';

/** Resolves links as far as the path exists. */
export function realPath(path: string): string {
  // Asking first is far cheaper than an exception.
  const real = existsSync(path) && attempt(() => realpathSync.native(path));
  if (real) return real;
  const absolute = resolve(path);
  return absolute === '/' ? absolute : join(realPath(dirname(absolute)), basename(absolute));
}

/** An absolute path from what the user wrote, with `~` as the home. */
export const expandPath = (path: string, base: string, home: string): string =>
  resolve(base, path === '~' || path.startsWith('~/') ? home + path.slice(1) : path);

/** What `join` gives for a normal folder and one name, at a fraction of its cost. */
export function joinName(folder: string, name: string): string {
  if (name === '.' || name === '..') return join(folder, name);
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}

export interface Link {
  path: string;
  target: string;
}

const MAX_LINKS = 40;

/** The real path and every link on the way to it, or undefined if the path leads nowhere. All are below `root`. */
export function traceLinks(path: string, root = ''): { real: string; links: Link[] } | undefined {
  const links: Link[] = [];
  const remaining = path.split('/');
  let real = '/';
  for (let part = remaining.shift(); part !== undefined; part = remaining.shift()) {
    if (part === '') continue;
    const next = joinName(real, part);
    const stats = lstat(root + next);
    if (!stats || links.length > MAX_LINKS) return undefined;
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(root + next);
      links.push({ path: next, target });
      remaining.unshift(...target.split('/'));
      if (target.startsWith('/')) real = '/';
    } else {
      real = next;
    }
  }
  return { real, links };
}
