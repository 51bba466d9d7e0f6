import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { askGit, quoteGitValue, runGit } from '#core/internal/batch.js';
import { makePrivateFolder, stat } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import type { SourceRepository } from './repository.js';
import { BRANCH_PREFIX, refOf, type Task } from './task.js';

const SHOWN_REFS = ['refs/heads', 'refs/remotes', 'refs/tags'];
/** The author of commits where the user has none. */
export const DEFAULT_AUTHOR = { name: 'sbx', email: 'sbx@localhost' };

/** With no config, git knows no filter, so nothing that the repository's attributes name can run. */
export const WITHOUT_CONFIG = { GIT_CONFIG_NOSYSTEM: '1', GIT_CONFIG_GLOBAL: '/dev/null' };

/** What all clones of a repository have in common. A ref's name need not be UTF-8, so `refs` has a character for each byte. */
interface Template {
  config: string;
  refs: string[];
}

const templates = new WeakMap<SourceRepository, Template>();

const runIn = (clone: string, args: string[], host: Host): Promise<Buffer> =>
  runGit(host, args, { cwd: clone, writable: [clone], environment: WITHOUT_CONFIG, mustFinish: true });

/**
 * A task's first step: makes `clone` a work tree on the task's branch. It borrows the source's objects, which a
 * sandbox sees read-only, and shares no other file.
 */
export async function cloneTask(
  task: Task,
  source: SourceRepository,
  clone: string,
  host: Host,
): Promise<void> {
  const inGit = (path: string): string => join(clone, '.git', path);
  for (const folder of ['objects/info', 'refs']) makePrivateFolder(inGit(folder));
  const template = templates.get(source) ?? (await readTemplate(source, clone, host));
  templates.set(source, template);
  writeFileSync(inGit('objects/info/alternates'), `${join(source.commonFolder, 'objects')}\n`);
  for (const path of ['shallow', 'info/exclude']) {
    if (!stat(join(source.commonFolder, path))?.isFile()) continue;
    makePrivateFolder(dirname(inGit(path)));
    copyFileSync(join(source.commonFolder, path), inGit(path));
  }
  const refs = [...template.refs, `${source.commit} ${refOf(task)}\n`];
  writeFileSync(inGit('packed-refs'), refs.join('\n'), 'latin1');
  writeFileSync(inGit('HEAD'), `ref: ${refOf(task)}\n`);
  writeFileSync(inGit('config'), template.config);
  await runIn(clone, ['read-tree', '--reset', '-u', 'HEAD'], host);
}

/** `git init` runs in the first clone, to find out what the file system can do. */
async function readTemplate(source: SourceRepository, clone: string, host: Host): Promise<Template> {
  const init = ['init', '--quiet', '--template=', `--object-format=${source.objectFormat}`];
  const [refs, name, email] = await Promise.all([
    runGit(host, ['for-each-ref', '--format=%(objectname) %(refname)', ...SHOWN_REFS], {
      cwd: source.path,
      writable: [source.path],
    }),
    readGitSetting('user.name', source.path, host),
    readGitSetting('user.email', source.path, host),
    runIn(clone, ['-c', 'init.defaultRefFormat=files', ...init], host),
  ]);
  return {
    config:
      readFileSync(join(clone, '.git/config'), 'utf8') +
      `[user]\n\tname = ${quoteGitValue(name || host.environment.GIT_AUTHOR_NAME || DEFAULT_AUTHOR.name)}\n` +
      `\temail = ${quoteGitValue(email || host.environment.GIT_AUTHOR_EMAIL || DEFAULT_AUTHOR.email)}\n`,
    // Without the branches of other tasks, each starts alike whatever has finished.
    refs: refs
      .toString('latin1')
      .split('\n')
      .filter((line) => line && !line.includes(` refs/heads/${BRANCH_PREFIX}`)),
  };
}

const readGitSetting = async (key: string, cwd: string, host: Host): Promise<string | undefined> =>
  (await askGit(host, ['config', '--get', key], { cwd, writable: [cwd] }))?.trimEnd();
