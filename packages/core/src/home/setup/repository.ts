import { join, resolve } from 'node:path';
import { lstat } from '../../host/files.js';
import { peekText } from '../../host/read-file.js';

/** The main work tree of the project's repository, under whose name agents keep what all work trees share. */
export function findMainWorkTree(project: string): string {
  const pointer = join(project, '.git');
  if (!lstat(pointer)?.isFile()) return project;
  const [, gitFolder, main] =
    /^gitdir: ((.+)\/\.git\/worktrees\/[^/\n]+)$/m.exec(peekText(pointer) ?? '') ?? [];
  if (!gitFolder || !main) return project;
  // Without the way back, a sandbox could claim another project's memory by writing this file.
  const back = peekText(resolve(project, gitFolder, 'gitdir'))?.trim() ?? '';
  return resolve(project, gitFolder, back) === pointer ? resolve(project, main) : project;
}
