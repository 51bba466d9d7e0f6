import { join } from 'node:path';
import { askGit } from '../../host/git.js';
import { decodeName, isUtf8Name } from './git.js';
import type { PackTransfer } from './receive.js';
import { keepIndexTime } from './stage.js';

/**
 * Has git note which files match their new index entries, without which `git merge --abort` refuses to touch them.
 * This is the one call that sees the work tree, so every filter is turned off for it and no submodule is entered.
 */
export async function refreshStats({ git, record, host }: PackTransfer): Promise<void> {
  const { gitFolder, workTree } = record.repository;
  const keys = (await git(['config', '--list', '--name-only', '-z'])).split('\0').map(decodeName);
  const filters = [...new Set(keys.flatMap((key) => /^filter\.(.*)\.[^.]+$/s.exec(key)?.[1] ?? []))];
  // Such a name cannot be given to -c.
  if (!workTree || filters.some((name) => name.includes('=') || !isUtf8Name(name))) return;
  const settings = filters.flatMap((name) =>
    ['clean=', 'process=', 'required=false'].flatMap((setting) => ['-c', `filter.${name}.${setting}`]),
  );
  const refresh = ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'];
  const environment = { GIT_DIR: gitFolder, GIT_WORK_TREE: workTree };
  // It has a time limit, and a failure costs nothing: the next git status does the same.
  await keepIndexTime(join(gitFolder, 'index'), () =>
    askGit(host, [...settings, ...refresh], { cwd: workTree, writable: [record.project], environment }),
  );
}
