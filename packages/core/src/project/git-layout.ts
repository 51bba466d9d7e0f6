import { basename, dirname, join, resolve } from 'node:path';
import { listFolder, lstat, stat } from '../host/files.js';
import { askGit } from '../host/git.js';
import { realPath } from '../host/paths.js';
import { peekText, readTextIfReadable } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import type { Repository } from '../model/repository.js';
import { printable, shellWord } from '../text/printable.js';
import { gitValues, parseGitConfig, type GitSetting } from './git-config.js';

/** Heads a list of object stores that a sandbox may have written. Git takes it for a comment. */
export const UNCONFIRMED_STORES =
  '# This file appeared during an sbx run, so sbx shows these stores only with --ro.\n';

const readFirstLine = (file: string): string | undefined => peekText(file)?.split(/\r?\n/)[0];

export const configOf = (gitFolder: string): GitSetting[] =>
  parseGitConfig(readTextIfReadable(join(gitFolder, 'config')) ?? '');

/** Where a `.git` folder, link or pointer file leads. */
export function gitFolderOf(dotGit: string): string | undefined {
  if (stat(dotGit)?.isDirectory()) return realPath(dotGit);
  const pointer = /^gitdir: (.+)/.exec(readFirstLine(dotGit) ?? '')?.[1];
  return pointer && realPath(resolve(dirname(dotGit), pointer));
}

/**
 * The repository behind a work tree. The project supplies the pointers, so a folder outside it counts only
 * with evidence, kept in that folder, that it belongs to this work tree.
 */
export async function readRepository(
  workTree: string,
  project: string,
  host: Host,
  warn: (message: string) => void,
): Promise<Repository | undefined> {
  const gitFolder = gitFolderOf(join(workTree, '.git'));
  if (!gitFolder || !lstat(join(gitFolder, 'HEAD'))) return undefined;
  const common = readTextIfReadable(join(gitFolder, 'commondir'))?.split(/\r?\n/)[0];
  const commonFolder = realPath(resolve(gitFolder, common ?? '.'));
  const ask = (args: string[], input?: string, environment = {}): Promise<string | undefined> =>
    askGit(host, args, { cwd: workTree, writable: [project], input, environment });
  const refuse = (folder: string, why: string): undefined => {
    const advice = `To show it: --ro ${shellWord(folder)}`;
    warn(printable(`${workTree}/.git leads to ${folder}, which is not shown: ${why}. ${advice}`));
  };

  const isOutside = (folder: string): boolean => !isWithin(folder, project);
  if (isOutside(gitFolder) || isOutside(commonFolder)) {
    const belongs = isOutside(gitFolder) && (await belongsToWorkTree(workTree, gitFolder, commonFolder, ask));
    if (!belongs) {
      return refuse(
        isOutside(commonFolder) ? commonFolder : gitFolder,
        'it does not point back to this work tree',
      );
    }
  }
  const alternates: string[] = [];
  const isUnconfirmed = peekText(join(commonFolder, 'objects/info/alternates'))?.startsWith(
    UNCONFIRMED_STORES,
  );
  for (const store of listAlternates(join(commonFolder, 'objects'))) {
    if (!isOutside(store)) alternates.push(store);
    else if (isUnconfirmed) refuse(store, 'a sandbox could have named it');
    else if (await sharesHistory(store, ask)) alternates.push(store);
    else refuse(store, 'it has none of the commits');
  }
  return { workTree, gitFolder, commonFolder, alternates };
}

type Ask = (
  args: string[],
  input?: string,
  environment?: Record<string, string>,
) => Promise<string | undefined>;

async function belongsToWorkTree(
  workTree: string,
  gitFolder: string,
  commonFolder: string,
  ask: Ask,
): Promise<boolean> {
  if (!stat(join(commonFolder, 'objects')) || !stat(join(commonFolder, 'refs'))) return false;
  if (gitFolder !== commonFolder) {
    const backLink = resolve(gitFolder, readFirstLine(join(gitFolder, 'gitdir')) ?? '.');
    return dirname(gitFolder) === join(commonFolder, 'worktrees') && realPath(dirname(backLink)) === workTree;
  }
  const config = configOf(gitFolder);
  const named = gitValues(config, 'core.worktree').at(-1);
  if (named) return realPath(resolve(gitFolder, named)) === workTree;
  if (basename(gitFolder) === '.git' || gitValues(config, 'core.bare').includes('true')) return false;
  // `git init --separate-git-dir` leaves no pointer back, but its index records the inode of each file.
  const index = await ask(['ls-files', '--debug', '-z']);
  const entries = [...(index ?? '').matchAll(/([^\0\n]+)\0.*?ino: (\d+)/gs)];
  const isEmpty =
    listFolder(join(gitFolder, 'objects')).length <= 2 && !listFolder(join(gitFolder, 'objects/pack'))[0];
  return (
    isEmpty ||
    entries.some(
      ([, name = '', inode]) => (lstat(join(workTree, name))?.ino ?? -1) % 2 ** 32 === Number(inode),
    )
  );
}

function listAlternates(objects: string, depth = 0): string[] {
  const lines = peekText(join(objects, 'info/alternates'))?.split('\n') ?? [];
  const stores = lines.filter((line) => /^[^#]/.test(line)).map((line) => realPath(resolve(objects, line)));
  // Git follows alternates five deep.
  return depth > 5 ? [] : stores.flatMap((store) => [store, ...listAlternates(store, depth + 1)]);
}

async function sharesHistory(store: string, ask: Ask): Promise<boolean> {
  if (basename(store) !== 'objects' || !lstat(join(store, '../HEAD'))) return false;
  const commits = await ask(['rev-list', '--all', '--max-count=1000']);
  const answers = await ask(['cat-file', '--batch-check'], commits ?? '', { GIT_OBJECT_DIRECTORY: store });
  return / commit /.test(answers ?? '');
}
