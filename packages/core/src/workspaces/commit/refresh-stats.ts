import { join } from 'node:path';
import { makePrivateFolder, replaceFile } from '../../host/files.js';
import { askGit } from '../../host/git.js';
import { quoteGitValue } from '../../project/git-config.js';
import { readSettings } from './git.js';
import type { PackTransfer } from './receive.js';
import { keepIndexTime } from './stage.js';

/** How the index is stored, and how a file is compared with it. None of these names a program. */
const KEPT_SETTINGS = [
  'core\\.(repositoryformatversion|filemode|symlinks|ignorecase|autocrlf|eol|trustctime|checkstat)',
  'core\\.(sharedrepository|splitindex|sparsecheckout|sparsecheckoutcone)',
  'index\\.sparse',
  'sparse\\.expectfilesoutsideofpatterns',
  'extensions\\.objectformat',
];
const NO_OTHER_CONFIG = {
  HOME: undefined,
  XDG_CONFIG_HOME: undefined,
  GIT_CONFIG_GLOBAL: undefined,
  GIT_CONFIG_NOSYSTEM: '1',
};

/**
 * Has git note which files match their new index entries, without which `git merge --abort` refuses to touch them.
 * This is the one call that sees the work tree, so it enters no submodule, and its only config defines no filter.
 * Turning filters off by name would miss one that the sandbox adds to an included file a moment later.
 */
export async function refreshStats({ git, record, folder, host }: PackTransfer): Promise<void> {
  const { gitFolder, commonFolder, workTree } = record.repository;
  if (!workTree) return;
  const settings = Object.entries(await readSettings(git, `^(${KEPT_SETTINGS.join('|')})$`));
  const lines = settings.map(([key, value]) => `[${key.replace('.', ']\n')} = ${quoteGitValue(value)}\n`);
  const standIn = join(folder, 'plain-common');
  makePrivateFolder(join(standIn, 'refs'));
  replaceFile(join(standIn, 'config'), lines.join(''));
  const environment = {
    ...NO_OTHER_CONFIG,
    GIT_DIR: gitFolder,
    GIT_COMMON_DIR: standIn,
    GIT_OBJECT_DIRECTORY: join(commonFolder, 'objects'),
    GIT_WORK_TREE: workTree,
  };
  const refresh = ['update-index', '-q', '--unmerged', '--ignore-submodules', '--refresh'];
  // It has a time limit, and a failure costs nothing: the next git status does the same.
  await keepIndexTime(join(gitFolder, 'index'), () =>
    askGit(host, refresh, { cwd: workTree, writable: [record.project], environment }),
  );
}
