import { dirname, join } from 'node:path';
import { lstat } from '../../host/files.js';
import type { TreeGit } from './git.js';

/** `ls-files -v` tags an assume-unchanged file in lower case, and a skip-worktree one with S. */
const MARKED = /^[a-zS] /;

/** The files that git has been told not to look at, so that `git status` misses an edit to them. */
export async function listMarkedFiles(git: TreeGit, workTree: string): Promise<string[]> {
  const lines = await git(['ls-files', '-v', '-z'], { only: MARKED });
  const folders = new Map<string, boolean>();
  const isPresent = (path: string): boolean => {
    // A sparse checkout marks whole folders that are not there.
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, lstat(join(workTree, folder)) !== undefined);
    return folders.get(folder) === true && lstat(join(workTree, path))?.isDirectory() === false;
  };
  return lines.map((line) => line.slice(2)).filter(isPresent);
}
