import { join } from 'node:path';
import { GIT_CONFIG } from './batch.ts';
import { gitOverHttp } from './git-server.ts';
import { write } from './machine.ts';

export const PASSWORD = 'fake-password-canary';

/** Starts a git server. Returns a function that serves a copy of a user's project under each name. */
export async function serveForge(lab) {
  await lab.serve('git.test', gitOverHttp(lab.root, PASSWORD));
  return async (me, ...names) => {
    write(me.home, {
      '.gitconfig': `${GIT_CONFIG}[credential]\nhelper = store\n[http]\nversion = HTTP/1.1\nsslCAInfo = ${lab.caFile}\n`,
      '.git-credentials': `https://me:${PASSWORD}@git.test\n`,
    });
    await me.host(names.map((name) => `git clone -q --bare . ${me.root}/${name}`).join('\n'));
    return (name) => `https://git.test${join(me.root, name).slice(lab.root.length)}`;
  };
}
