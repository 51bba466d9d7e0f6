import { dirname, join } from 'node:path';
import { lstat } from '../../host/files.js';
import { runGit } from '../../host/git.js';
import { decodePath } from '../../host/names.js';
import type { Host } from '../../model/host.js';
import { variablesFor, type TreePlace } from './git.js';

/** `ls-files -v` tags an assume-unchanged file in lower case, and a skip-worktree one with S. */
const MARKED = /\0[a-zS] ([^\0]+)/g;

/** The files that git has been told not to look at, so that `git status` misses an edit to them. */
export async function listMarkedFiles(place: TreePlace, project: string, host: Host): Promise<string[]> {
  const { workTree } = place;
  // This reads only the index, so it runs no filter, and need not wait until they are turned off.
  const listing = await runGit(host, ['ls-files', '-v', '-z'], {
    cwd: workTree,
    writable: [project],
    environment: variablesFor(place),
  });
  const marked = `\0${listing.toString('latin1')}`.matchAll(MARKED);
  const folders = new Map<string, boolean>();
  const isPresent = (path: string): boolean => {
    // A sparse checkout marks whole folders that are not there.
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, lstat(join(workTree, folder)) !== undefined);
    return folders.get(folder) === true && lstat(join(workTree, path))?.isDirectory() === false;
  };
  return Array.from(marked, ([, name = '']) => decodePath(Buffer.from(name, 'latin1'))).filter(isPresent);
}
