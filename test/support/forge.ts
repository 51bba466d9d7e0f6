import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { gitOverHttp } from './git-server.js';
import { GIT_INIT, write } from './machine.js';

export const FORGE_TOKEN = 'the-forge-token-0123456789';

/** Serves repositories at https://HOST/NAME.git to the user `me` with the token. */
export async function serveForge(lab, host) {
  const root = join(lab.root, host);
  const env = { PATH: '/usr/bin:/bin' };
  const handler = gitOverHttp(root, FORGE_TOKEN);
  await lab.serve(host, handler);
  const folderOf = (name) => join(root, `${name}.git`);
  const git = (name, ...args) =>
    execFileSync('git', ['-C', folderOf(name), ...args], { env, encoding: 'utf8' }).trimEnd();
  return {
    handler,
    folderOf,
    git,
    /** Makes a repository with these files, and returns its URL. */
    add(name, files = {}) {
      const cwd = write(join(root, name), { README: name, ...files });
      execFileSync('sh', ['-ec', `${GIT_INIT} && git clone -q --bare . "$0"`, folderOf(name)], { cwd, env });
      return `https://${host}/${name}.git`;
    },
    refs: (name) => git(name, 'for-each-ref', '--format=%(refname)').split('\n'),
    /** A file of a task's latest report. */
    reported: (name, task, file) => git(name, 'show', `refs/sbx/reports/${task}:${file}`),
  };
}
