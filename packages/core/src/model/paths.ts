import { dirname } from 'node:path';

export const isWithin = (path: string, folder: string): boolean =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === '/' || folder === '/');

export const isWithinAny = (path: string, folders: readonly string[]): boolean =>
  folders.some((folder) => isWithin(path, folder));

/** The folders above a path, nearest first. */
export function ancestors(path: string): string[] {
  const folders: string[] = [];
  for (let below = path, folder = dirname(path); folder !== below; folder = dirname(below)) {
    folders.push(folder);
    below = folder;
  }
  return folders;
}

/** What `relative` gives for a normal path within the folder, at a fraction of its cost. */
export const pathBelow = (folder: string, path: string): string =>
  path.slice(folder === '/' ? 1 : folder.length + 1);
