import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { makeBatchUser } from '../support/batch.ts';
import { PASSWORD, serveForge } from '../support/batch-forge.ts';
import { serveSsh } from '../support/git-server.ts';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.ts';
import { needs } from '../support/tools.ts';

const { lab, user } = await openMachine();
const serveCopies = await serveForge(lab);

test('repos spreads a task, and --push pushes only what is its own and has succeeded', async () => {
  const me = await makeBatchUser(user);
  const urlOf = await serveCopies(me, 'a/shop.git', 'b/shop.git', 'origin.git');
  await me.host(`git remote add origin ${urlOf('origin.git')}`);
  const remoteTip = (name) =>
    me.host(`git -C ${me.root}/${name} for-each-ref --format='%(objectname)' refs/heads/sbx`);
  const repos = [urlOf('a/shop.git'), urlOf('b/shop.git'), urlOf('missing.git'), me.project];
  const prompt = `! grep -rqs ${PASSWORD.replace('canary', 'canar[y]')} ~ .git/config && echo two > file`;
  me.save([
    { name: 'bump', prompt, repos },
    { name: 'bad', prompt: 'touch bad; false', repo: repos[0] },
  ]);
  const local = await me.batch();
  assert.equal(local.states, 'done done failed done failed');
  assert.match(local.rows[2].why, /could not fetch .*missing\.git.*not found/);
  assert.equal(await remoteTip('a/shop.git'), '');
  assert.equal(
    await me.host(`git fetch -q ${local.rows[0].branchIn} sbx/bump; git show FETCH_HEAD:file`),
    'two\n',
  );

  await me.host(`git -C ${me.root}/b/shop.git branch sbx/bump main`);
  const theirs = await remoteTip('b/shop.git');
  const pushed = await me.batch('--push');
  assert.equal(pushed.states, 'done failed failed done failed');
  assert.match(pushed.rows[1].why, /origin has that branch, with commits that this task did not make/);
  assert.equal(await remoteTip('b/shop.git'), theirs);
  assert.equal(await remoteTip('a/shop.git'), `${local.rows[0].tip}\n`, 'it did not run again');
  assert.equal(await remoteTip('origin.git'), `${local.rows[3].tip}\n`);

  await me.host(`touch news; git add news; git commit -qm news; git push -q ${repos[0]} main`);
  me.save([{ name: 'bump', prompt: 'test -e news && echo three > file', repos: [repos[0]] }]);
  const changed = await me.batch('--push');
  assertRan(changed);
  assert.equal(await remoteTip('a/shop.git'), `${changed.rows[0].tip}\n`);
});

test("a later run starts from the URL's new default branch", async () => {
  const me = await makeBatchUser(user);
  const repo = (await serveCopies(me, 'shop.git'))('shop.git');
  me.save([{ name: 'first', prompt: 'true', repo }]);
  assertRan(await me.batch());
  await me.host(`touch news; git add news; git commit -qm news; git push -q ${repo} main:trunk
    git -C ${me.root}/shop.git symbolic-ref HEAD refs/heads/trunk`);
  me.save([{ name: 'second', prompt: 'test -e news', repo }]);
  assertRan(await me.batch());
});

test('over ssh, --push finds what would stop it before the agent runs', needs('sshd', 'ssh'), async () => {
  const me = await makeBatchUser(user);
  const [key, remote] = [join(me.home, '.ssh/key'), join(me.root, 'shop.git')];
  await me.host(`mkdir ~/.ssh; ssh-keygen -q -t ed25519 -N '' -f ${key}; echo "ssh.test $(cat ${key}.pub)" > ~/.ssh/hosts
    git config --global core.sshCommand "ssh -i ${key} -o UserKnownHostsFile=$HOME/.ssh/hosts"
    git clone -q --bare . ${remote}; git -C ${remote} branch sbx/taken main
    git clone -q . ~/local; git -C ~/local remote set-url origin ssh.test:${remote}`);
  await serveSsh(lab, 'ssh.test', key);
  me.save([
    { name: 'free', prompt: 'touch new', repo: `ssh://ssh.test${remote}` },
    { name: 'taken', prompt: 'touch new', repo: 'local' },
    { name: 'nowhere', prompt: 'touch new' },
  ]);
  const { free, taken, nowhere } = (await me.batch('--push')).tasks;
  assert.equal(free.pushed, true, free.why);
  assert.equal(await me.host(`git -C ${remote} diff --name-only main sbx/free`), 'new\n');
  assert.match(taken.why, /origin has that branch/);
  assert.match(nowhere.why, /no remote named origin/);
  assert.deepEqual([taken.folder, nowhere.folder], [undefined, undefined], 'neither ran');
});

test('a missing repository or agent is refused with its line before anything starts', async () => {
  const me = await makeBatchUser(user);
  for (const [line, message] of [
    ['repo: nowhere', /tasks\.yaml:4: tasks\.repo: ".*nowhere" is not a folder/],
    ['repo: .config', /tasks\.yaml:4: tasks\.repo: .* is not the top of a git repository/],
    ['preset: clawde', /tasks\.yaml:4: tasks\.preset: no preset is named "clawde"/],
  ]) {
    write(me.home, {
      'tasks.yaml': `preset: scripted\ntasks:\n- { name: a, prompt: touch a }\n- { name: b, prompt: x, ${line} }\n`,
    });
    assert.match((await me.batch()).stderr, message);
  }
  assert.equal(await me.host('git branch --list "sbx/*"'), '');
});

test('a task can start from a detached worktree, a shallow clone or a bare repository', async () => {
  const me = await makeBatchUser(user, { '.sbxrc.yaml': 'hide: [file]\n' });
  await me.host(`git commit -q --allow-empty -m second; git worktree add -q --detach ~/linked HEAD~
    git clone -q --depth 1 file://$PWD ~/shallow; git clone -q --bare . ~/bare.git`);
  me.save([{ name: 't', prompt: 'cp file seen', repos: ['linked', 'shallow', 'bare.git'] }]);
  assertRan(await me.batch());
  const show = 'git log --format=%s sbx/t~; git show sbx/t:seen sbx/t:file';
  assert.equal(
    await me.host(`for each in linked shallow bare.git; do cd ~/$each; ${show}; done`),
    'first\none\nsecond\none\nsecond\nfirst\none\n',
  );
});

test('of two files that name one branch at once, the later leaves it alone and keeps its work', async () => {
  const me = await makeBatchUser(user);
  const shared = write(join(me.home, 'shared'), { started: '' });
  me.save(
    [
      {
        name: 't',
        prompt: `echo yes > ${shared}/started; until test -e ${shared}/go; do sleep 0.1; done; touch late`,
      },
    ],
    { rw: [shared] },
  );
  const late = me.batch();
  await eventually(() => read(shared, 'started'));
  write(me.home, { 'other.yaml': 'preset: scripted\ntasks: [{ name: t, prompt: touch early }]' });
  assertRan(await me.sbx(['batch', join(me.home, 'other.yaml')]));
  write(shared, { go: '' });
  assert.match((await late).tasks.t.why, /exists, and this task did not make it/);
  await me.host(`git branch -m sbx/t early; rm ${shared}/started`);
  assertRan(await me.batch());
  assert.equal(
    await me.host(`ls ${shared}; git diff --no-renames --name-only early sbx/t`),
    'go\nearly\nlate\n',
  );
});

test('Git LFS files are pointers, and a new one is kept and not pushed', needs('git-lfs'), async () => {
  const me = await makeBatchUser(user);
  await me.host(
    `git lfs install --skip-repo; git lfs track '*.bin'; echo old > old.bin; git add -A; git commit -qm lfs`,
  );
  await me.host(
    `git remote add origin ${(await serveCopies(me, 'origin.git'))('origin.git')}; git lfs install --skip-repo`,
  );
  me.save([{ name: 't', prompt: 'head -1 old.bin; echo new > new.bin' }]);
  const { t } = (await me.batch('--push')).tasks;
  assert.match(t.why, /has new Git LFS files/);
  assert.match(read(t.folder, 'output.txt'), /^version https:/);
  assert.equal(
    await me.host(`cp -r ${t.folder}/lfs/* .git/lfs/objects; git switch -q sbx/t; cat old.bin new.bin`),
    'old\nnew\n',
  );
});
