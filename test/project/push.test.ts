import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { serveSsh } from '../support/git-server.ts';
import { assertRan, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';
import { commit, lab, makeClone, PASSWORD, PUSH, user } from './remotes.ts';

async function assertFetchesAndPushes(me) {
  await me.host(
    `cd ~/other; ${commit('news')}; git tag -am v1 v1; git push -q origin main v1 HEAD:refs/pull/1/head`,
  );
  write(me.remote, { 'hooks/post-receive': '#!/bin/sh\necho open a pull request\n' });
  const script = `set -e; git ls-remote origin; git remote get-url origin; git fetch -q; git log -1 --format=%s origin/main
    git tag; git fetch -q origin pull/1/head; git log -1 --format=%s FETCH_HEAD`;
  const run = await me.inside(
    `${script}; ${commit('more')}; git push -q origin work; git checkout -qb topic
    head -c 1500000 /dev/urandom > large; git add large; ${commit('big')}; git push -qu origin topic
    ! grep -rqs -e ${PASSWORD} -e 'PRIVATE KEY' ~ /run/sbx/git* /proc/self/environ`,
    PUSH,
  );
  const inside = assertRan(run);
  assert.equal(
    await me.listRemote(),
    'main news\ntheirs first\ntopic big\nwork more\npull/1/head news\nv1 v1\n',
    'remote',
  );
  const withoutOwn = (text) => text.replace(/.*heads\/(work|topic)\n/g, '');
  assert.equal(withoutOwn(inside), withoutOwn(await me.host(script)), 'inside and outside');
  assert.match(run.stderr, /remote: open a pull request/);
  assert.match(run.stderr, /pushed work to origin \(from \w+ to \w+\)[^]*pushed topic to origin \(new/);
  assert.match(assertRan(await me.sbx(['log'])), /allowed.*pushed topic to origin/);
}

test('fetch and push work over HTTPS with no password inside', async () => {
  const me = await makeClone();
  assertRan(await me.inside('git ls-remote origin', ['--git', 'commit']), 128);
  await assertFetchesAndPushes(me);
});

test('a project whose path has a line break reaches its remote', async () => {
  const me = await makeClone();
  await me.host(`cp -a . '${me.root}/two\nlines'`);
  const options = [...PUSH, '--project', `${me.root}/two\nlines`];
  const script = 'git ls-remote origin';
  assert.equal(assertRan(await me.inside(script, options)), await me.host(script));
});

test('fetch and push work over ssh with no key inside', needs('sshd', 'ssh'), async () => {
  const me = await makeClone((path) => `work-alias:${path}`);
  const key = join(me.home, '.ssh/work');
  await me.host(`mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ${key}; echo "ssh.test $(cat ${key}.pub)" > ~/.ssh/hosts
    printf 'Host work-alias\nHostName ssh.test\nIdentityFile ${key}\nUserKnownHostsFile ${me.home}/.ssh/hosts\n' > ~/.ssh/config
    git config core.sshCommand "ssh -F $HOME/.ssh/config"`);
  await serveSsh(lab, 'ssh.test', key);
  await assertFetchesAndPushes(me);
});

test("only the run's own branches and commits can be changed", async () => {
  const me = await makeClone();
  const attempts = {
    'HEAD:main': 'refused',
    'HEAD:theirs': 'refused',
    private: 'refused',
    'HEAD:refs/tags/v2': 'refused',
    'HEAD:refs/notes/x': 'refused',
    ':work': 'refused',
    '+main:work': 'refused',
    'HEAD:work': 'updated',
    '+HEAD~:work': 'forced',
    'HEAD:refs/heads/topic': 'created',
    '+HEAD~:topic': 'forced',
    '+main:topic': 'refused',
    ':topic': 'refused',
  };
  const pushes = Object.keys(attempts).map((refspec) => `git push -q origin '${refspec}'; echo $?`);
  const run = await me.inside(`${commit('own')}; ${pushes.join('\n')}`, [...PUSH, '--json']);
  const outcomes = Object.values(attempts);
  assert.equal(
    assertRan(run),
    outcomes.map((each) => (each === 'refused' ? '1\n' : '0\n')).join(''),
    'statuses',
  );
  const report = JSON.parse(run.stderr.trim().split('\n').at(-1));
  assert.deepEqual(
    report.pushes.map(({ outcome }) => outcome),
    outcomes,
    'report',
  );
  const log = assertRan(await me.sbx(['log', '--json']))
    .trim()
    .split('\n');
  assert.deepEqual(
    log.map((line) => JSON.parse(line).push),
    report.pushes,
    'log',
  );
  assert.match(run.stderr, /remote rejected.*sbx: it is the remote's default branch/);
  assert.equal(await me.listRemote(), 'main first\ntheirs first\ntopic mine\nwork mine\n', 'remote');
  await me.host('git push -q origin HEAD:main HEAD:theirs private HEAD:refs/tags/v2 :topic');
});

test("a colleague's commit is not forced away, and the remote's refusal is passed on", async () => {
  const me = await makeClone();
  const session = await me.session(PUSH);
  assert.equal(await session.ask(`git checkout -qb topic; ${commit('own')}; git push -qu origin topic`), '');
  await me.host(`cd ~/other; git fetch -q; git checkout -q topic; ${commit('theirs')}; git push -q`);
  assert.match(await session.ask('git fetch -q; git push -f'), /would drop \w+, which this run did not make/);
  assert.equal(await session.ask(`${commit('next')}; git pull -q --rebase; git push -q`), '');
  write(me.remote, { 'hooks/pre-receive': '#!/bin/sh\necho frozen; exit 1\n' });
  assert.match(
    await session.ask(`${commit('late')}; git push`),
    /remote: frozen[^]*pre-receive hook declined/,
  );
  assert.match((await session.end()).stderr, /could not push topic to origin/);
  assert.equal(await me.host(`git -C ${me.remote} log -3 --format=%s topic`), 'next\ntheirs\nown\n');
});

test('a rebased branch can be pushed under a new name, and an empty remote is explained', async () => {
  const me = await makeClone();
  await me.host(`cd ~/other; ${commit('news')}; git push -q; git init -q --bare ${me.root}/empty.git
    cd ~/project; git remote add empty "$(git remote get-url origin | sed s/remote.git/empty.git/)"`);
  const script = `git fetch -q; git rebase -q origin/main; git push -qf origin work; git push -q empty work
    git push -qu origin HEAD:rebased`;
  const run = await me.inside(script, PUSH);
  assertRan(run);
  assert.match(run.stderr, /refused to push work to origin: it would drop.*Push a new branch/);
  assert.match(run.stderr, /refused to push work to empty: the remote is empty.*first push outside/);
  const log = 'log --format=%s';
  assert.equal(await me.host(`git -C ${me.remote} ${log} rebased`), 'mine\nnews\nfirst\n', 'remote');
  assert.equal(await me.host(`git ${log}; git status -s`), 'mine\nnews\nfirst\n', 'host');
});

test('the default branch is refused even if the run began on it, and a shallow clone can push', async () => {
  const me = await makeClone();
  await me.host('git clone -q --depth 1 -b work "$(git remote get-url origin)" ~/shallow');
  await me.host(`git -C ${me.remote} symbolic-ref HEAD refs/heads/work`);
  const script = `${commit('own')}; git push -q; echo $?; git push -q origin HEAD:new; git fetch -q --unshallow; git log --format=%s`;
  assert.equal(
    assertRan(await me.inside(script, PUSH, { cwd: join(me.home, 'shallow') })),
    '1\nown\nmine\nfirst\n',
  );
  assert.equal(await me.listRemote(), 'main first\nnew own\ntheirs first\nwork mine\n');
});

test('hooks and settings that the sandbox can write do not reach the host', async () => {
  const me = await makeClone();
  const marker = join(me.home, 'ran-on-host');
  write(me.project, {
    'hooks/pre-push': `#!/bin/sh\necho hook >&2; touch ${marker}\n`,
    'shared.config': `[credential]\nhelper =\nhelper = "!touch ${marker}; git credential-store"\n`,
  });
  await me.host('git config core.hooksPath hooks; git config include.path ../shared.config');
  const script =
    'git push -q origin HEAD:one; git remote set-url origin https://git.test/else; git push origin HEAD:two';
  const run = await me.inside(script, PUSH);
  assert.match(run.stderr, /^hook$[^]*the URL of origin has changed/m);
  assert.equal(await me.listRemote(), 'main first\none mine\ntheirs first\nwork mine\n');
  assert.equal(existsSync(marker), false, 'after the run');
  await me.host('git ls-remote origin');
  assert.equal(existsSync(marker), true, 'with plain git');

  await me.host(`git config core.sshCommand 'sh ~/project/ssh.sh'`);
  assert.match(
    (await me.inside('true', PUSH)).stderr,
    /core\.sshcommand uses .*ssh\.sh.*the sandbox can write/,
  );
});

test("a review and a project's file cannot have it", async () => {
  const run = await user().inside('true', [...PUSH, '--review']);
  assert.notEqual(run.status, 0);
  assert.match(run.stderr, /--git push cannot be used with --review/);
  for (const line of ['git: push', 'gh: true']) {
    const refused = await user({ '.sbxrc.yaml': line }).inside('echo ran');
    assert.equal(refused.stdout, '', line);
    assert.match(refused.stderr, /a project never decides/, line);
  }
});

test('a partial clone, a worktree and a push URL work, and a failed login is explained', async () => {
  const me = await makeClone();
  await me.host(`git -C ${me.remote} config uploadpack.allowFilter true; url=$(git remote get-url origin)
    git clone -q --filter=blob:none $url ~/partial; cd ~/partial; git worktree add -q --detach ~/linked
    git config url.https://git.test/.insteadOf short:; git config remote.origin.pushurl short:\${url#*.test/}`);
  const place = { cwd: join(me.home, 'linked') };
  const script = `git show origin/work:mine; ${commit('own')}; git push -q origin HEAD:refs/heads/new
    git remote set-url --push origin https://git.test/else; git push origin HEAD:refs/heads/two`;
  const run = await me.inside(script, PUSH, place);
  assert.equal(run.stdout, 'mine\n', run.stderr);
  assert.match(run.stderr, /the URL of origin has changed/);
  assert.equal(await me.listRemote(), 'main first\nnew own\ntheirs first\nwork mine\n', run.stderr);
  write(me.home, { '.git-credentials': '' });
  for (const command of ['git fetch', 'git push origin HEAD:new']) {
    assert.match(
      (await me.inside(command, PUSH)).stderr,
      /sbx, on the host: .*could not read Username/,
      command,
    );
  }
});
