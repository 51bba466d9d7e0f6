import { basename, dirname, join, resolve } from 'node:path';
import { isWithin } from '../model/paths.js';
import { lstat } from './files.js';
import { realPath } from './paths.js';
import { peekText } from './read-file.js';

const readFirstLine = (file: string): string => peekText(file)?.split(/\r?\n/)[0] ?? '';

/**
 * The path that all work trees of a repository share: its main work tree, or its git folder if it is bare.
 * A project writes its own `.git` file, so that counts only if the repository, outside the project, points back.
 * Any other project stands for itself.
 */
export function identifyRepository(project: string): string {
  const dotGit = join(project, '.git');
  const pointer = lstat(dotGit)?.isFile() && /^gitdir: (.+)/.exec(readFirstLine(dotGit))?.[1];
  if (!pointer) return project;
  const entry = realPath(resolve(project, pointer));
  if (isWithin(entry, project) || basename(dirname(entry)) !== 'worktrees') return project;
  const backLink = resolve(entry, readFirstLine(join(entry, 'gitdir')));
  if (basename(backLink) !== '.git' || realPath(dirname(backLink)) !== project) return project;
  const common = dirname(dirname(entry));
  if (basename(common) === '.git') return dirname(common);
  // A folder named worktrees among a repository's own files is no evidence.
  return lstat(join(common, 'HEAD')) && !lstat(join(common, '.git')) ? common : project;
}
