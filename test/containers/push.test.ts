import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createContainerBed, needsBed } from '../support/container-bed.ts';
import { gitOverHttp } from '../support/git-server.ts';
import { assertRan, eventually, GIT_INIT } from '../support/machine.ts';
import { backendFlags, newUser, TIME_LIMIT } from './users.ts';

const USE_TOOLS = 'export PATH=$PWD/tools:$PATH GIT_EXEC_PATH=$PWD/tools LD_LIBRARY_PATH=$PWD/tools';

test(
  'a container pushes through the host, and its commits are live',
  { ...TIME_LIMIT, ...needsBed() },
  async (t) => {
    const bed = await createContainerBed({ engines: ['podman'] });
    t.after(() => bed.close());
    const user = newUser(bed, backendFlags(bed, 'podman'), { file: 'one\n' });
    await bed.serve('git.test', gitOverHttp(user.home, 'fake-password'));
    // The image has no git, so the host's goes into the project.
    await user.host(`${GIT_INIT}; git clone -q --bare . ~/remote.git
    git remote add origin https://me:fake-password@git.test/remote.git; git config http.sslCAInfo ${bed.caFile}
    mkdir tools; echo tools >> .git/info/exclude; cp "$(git --exec-path)"/{git,git-remote-http} tools
    cp $(ldd tools/* | awk '/=>/ && !/libc\\.so/ { print $3 }' | sort -u) tools`);
    const script = `${USE_TOOLS}
    git fetch -q; git log --format=%s origin/main; git -c user.name=A -c user.email=a@a commit -q --allow-empty -m own
    git push -q origin HEAD:topic; echo $?; git push -q origin main; echo $?; ! grep fake-password .git/config`;
    const run = await user.inside(script, ['--git', 'push']);
    assert.equal(assertRan(run), 'first\n0\n1\n', run.stderr);
    const remote = await user.host("git -C ~/remote.git for-each-ref --format='%(refname:short) %(subject)'");
    assert.equal(remote, 'main first\ntopic own\n');

    await user.host('git config user.name A; git config user.email a@a');
    const session = await user.session(['--git', 'commit']);
    const subjects = 'git log --format=%s';
    await session.ask(`${USE_TOOLS}; echo two > file; git commit -qam agent`);
    await eventually(async () => (await user.host(subjects)) === 'agent\nown\nfirst\n', 'the commit lands');
    // Until the index has followed, sbx may hold its lock.
    await eventually(async () => (await user.host('git diff-index HEAD')) === '', 'the index follows');
    await user.host('git commit -q --allow-empty -m user');
    await eventually(async () => (await session.ask(`${USE_TOOLS}; ${subjects}`)).startsWith('user\nagent'));
    assertRan(await session.end());
    assert.equal(await user.host('git fsck --no-dangling; git status -s'), '');
  },
);
