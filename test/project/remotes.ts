import { join } from 'node:path';
import { gitOverHttp } from '../support/git-server.ts';
import { GIT_INIT, openMachine, write } from '../support/machine.ts';

export const { lab, user } = await openMachine();
export const PASSWORD = 'fake-password-canary';
export const PUSH = ['--git', 'push'];
await lab.serve('git.test', gitOverHttp(lab.root, PASSWORD));

export const commit = (name) => `echo ${name} > ${name} && git add ${name} && git commit -qm ${name}`;

/** A project on the branch `work`. Its remote has `main`, `work` and `theirs`, and `~/other` is a colleague's clone. */
export async function makeClone(toUrl = (path) => `https://git.test${path.slice(lab.root.length)}`) {
  const me = user({ file: 'one\n' });
  // Over HTTP/2 a large push to the mock sometimes stalls, with plain git too.
  write(me.home, {
    '.gitconfig': `[user]\nname = Tester\nemail = tester@example.com\n[credential]\nhelper = store\n[http]\nversion = HTTP/1.1\nsslCAInfo = ${lab.caFile}\n`,
    '.git-credentials': `https://me:${PASSWORD}@git.test\n`,
  });
  const remote = join(me.root, 'remote.git');
  await me.host(`${GIT_INIT}; git branch theirs; git checkout -qb work; ${commit('mine')}
    git clone -q --bare . ${remote}; git -C ${remote} symbolic-ref HEAD refs/heads/main; git clone -q ${remote} ~/other
    git branch -qD theirs; git branch private; git remote add origin ${toUrl(remote)}`);
  const listRemote = () => me.host(`git -C ${remote} for-each-ref --format='%(refname:short) %(subject)'`);
  return { ...me, remote, listRemote };
}
