import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, openMachine, read } from '../support/machine.ts';
import { BOTH, commit, COMMIT, findOffered, makeRepository, STATE } from './commit-support.ts';

const machine = await openMachine();
// Whatever survives this is really held by a ref.
const PRUNE = 'git reflog expire --expire=now --all; git gc -q --prune=now; git fsck --no-dangling';
const QUIET = [...COMMIT, '--quiet'];

/** Two branches that conflict in `file`, and an uncommitted edit in `notes`. */
async function makeConflict() {
  const user = await makeRepository(machine, { file: 'one\n', notes: 'old\n' });
  await user.host(`git switch -qc other; echo theirs > file; echo new > added; git add -A; git commit -qm theirs
    git switch -q main; echo ours > file; git commit -qam ours; echo mine > notes`);
  return user;
}

describe('--git commit keeps what plain git keeps', { concurrency: 2 }, () => {
  test('a rebase that stops: its autostash, and the way back', async () => {
    const user = await makeConflict();
    const { stderr } = await user.inside('git rebase --autostash other', COMMIT);
    assert.match(stderr, /in the middle of a rebase/);
    await user.host(
      `${PRUNE}; ${findOffered(stderr, 'go back')}; ${findOffered(stderr, 'To get them back')}`,
    );
    assert.equal(await user.host(STATE), 'main\nours\nfirst\n M notes\n');
    assert.equal(read(user.project, 'notes'), 'mine\n');
  });

  test('a merge that stops is still open, and its autostash is kept', async () => {
    const user = await makeConflict();
    const { stderr } = await user.inside('git merge --autostash other', COMMIT);
    assert.match(stderr, /a merge is in progress/);
    await user.host(`${PRUNE}; git merge --abort; ${findOffered(stderr, 'To get them back')}`);
    assert.equal(await user.host(STATE), 'main\nours\nfirst\n M notes\n');
    assert.equal(read(user.project, 'notes'), 'mine\n');
  });

  const LEFT = {
    'reset away': 'git commit -qam wip; git reset -q --hard HEAD~1',
    'on a detached HEAD': `git switch -q --detach; git commit -qam wip; ${commit('b')}; git switch -q main`,
    'on a deleted branch':
      'git switch -qc gone; git commit -qam wip; git switch -q main; git branch -qD gone',
    'in another worktree':
      'git worktree add -q --detach /tmp/w; mv file /tmp/w; cd /tmp/w; git commit -qam wip; git gc -q',
  };
  for (const [how, script] of Object.entries(LEFT)) {
    test(`a commit ${how}`, async () => {
      const user = await makeRepository(machine);
      await user.host('echo mine > file');
      const run = await user.inside(script, QUIET);
      assertRan(run);
      assert.equal(run.stderr.match(/^sbx: /gm).length, 1, run.stderr);
      await user.host(`${PRUNE}; ${findOffered(run.stderr, 'To get it back')}`);
      assert.equal(await user.host('git show "$(git rev-parse --branches="rescued-*"):file"'), 'mine\n');
    });
  }

  test('a commit on no branch waits through two reviewed runs', async () => {
    const user = await makeRepository(machine);
    assertRan(await user.inside(`${commit('a')}; git reset -q --hard HEAD~1`, BOTH));
    assertRan(await user.inside('true', BOTH));
    assert.equal(await user.host('git for-each-ref refs/sbx'), '');
    await user.host(findOffered((await user.sbx(['apply'])).stderr, 'To get it back'));
    assert.equal(await user.host('git log --format=%s --branches="rescued-*"'), 'a\nfirst\n');
  });

  test('amends, rebases and a dropped stash make no noise, and can still be found', async () => {
    const user = await makeRepository(machine);
    const script = `${commit('a')}; git commit -q --amend -m a2; ${commit('b')}; git rebase -qf --signoff HEAD~2
      echo stashed > file; git stash -q; git stash drop -q; echo staged | git hash-object -w --stdin`;
    const run = await user.inside(script, QUIET);
    assert.equal(run.stderr, 'sbx: main moved forward, with 2 new commits.\n');
    assert.equal(await user.host('git log --all --format=%s'), 'b\na2\nfirst\n');
    assert.equal(await user.host('git log -g --format=%s refs/sbx/replaced | sort'), 'a\nb\nb\n');
    assert.equal(await user.host(`git cat-file -p ${run.stdout}`), 'staged\n');
    const dangling = "git fsck | sed -n 's/^dangling commit //p'";
    assert.equal(await user.host(`git show "$(${dangling}):file"`), 'stashed\n');
  });

  test('in a partial clone, and with SHA-256, under a path with a colon', async () => {
    const user = await makeRepository(machine);
    await user.host(`${commit('file')}; git config uploadpack.allowFilter true
      git clone -q --filter=blob:none "file://$PWD" ../a:partial
      git init -qb main --object-format=sha256 ../a:sha256; git -C ../a:sha256 commit -q --allow-empty -m first`);
    for (const name of ['a:partial', 'a:sha256']) {
      const cwd = join(user.home, name);
      const script = `${commit('a')}; git branch new; ${commit('b')}; git reset -q --hard HEAD~1`;
      const run = await user.inside(script, COMMIT, { cwd });
      assertRan(run);
      await user.host(findOffered(run.stderr, 'To get it back'), { cwd });
      assert.equal(await user.host("git branch --format='%(subject)'", { cwd }), 'a\na\nb\n', name);
    }
  });

  test('branches whose names are not UTF-8', async () => {
    const user = await makeRepository(machine);
    const outside = await makeRepository(machine);
    const script = `git switch -q $'old\\xfe'; ${commit('a')}; git pack-refs --all
      git switch -qc $'é/caf\\xe9'; ${commit('b')}; git tag $'v\\xff'; git switch -q main`;
    for (const each of [user, outside]) await each.host(`git branch $'old\\xfe'`);
    await outside.host(script);
    const { stderr } = await user.inside(script, COMMIT);
    assert.match(stderr, /old\\xfe moved forward/);
    const branches = "git for-each-ref --format='%(refname) %(subject)' refs/heads | cat -v";
    assert.equal(await user.host(branches), await outside.host(branches));
    assert.equal(await user.host(`${findOffered(stderr, 'To see it')} --format=%s`), 'b\na\nfirst\n');
    await user.host(`git switch -q $'old\\xfe'`);
    assertRan(await user.inside(commit('c'), COMMIT));
    assert.equal(await user.host(`{ ${STATE}; } | cat -v`), 'oldM-~\nc\na\nfirst\n');
  });
});

const lacksLfs = (await machine.lab.run(['git', 'lfs', 'version'])).status !== 0;
const skip = lacksLfs && !process.env.CI && 'git-lfs is not installed';

describe('--git commit with Git LFS', { concurrency: 2, skip }, () => {
  // Debian's package also sets the filter up for the whole machine, so the system's config is left out.
  async function makeLfsRepository(install) {
    const user = await makeRepository(machine, undefined, { GIT_CONFIG_NOSYSTEM: '1' });
    await user.host(`git lfs install ${install}; git lfs track '*.bin'
      echo v1 > asset.bin; git add -A; git commit -qm v1; echo v2 > asset.bin; git commit -qam v2`);
    return user;
  }

  for (const flags of [COMMIT, BOTH]) {
    test(`the only copy of a file comes back with its pointer (${flags.join(' ')})`, async () => {
      const user = await makeLfsRepository('--local');
      await user.host('echo precious > mine.bin');
      const script = `git switch -qc feat && git add -A && git commit -qm x && git switch -q main`;
      assertRan(await user.inside(script, flags));
      if (flags === BOTH) assertRan(await user.sbx(['apply']));
      await user.host('! test -e mine.bin; git switch -q feat; git lfs fsck');
      assert.equal(read(user.project, 'mine.bin'), 'precious\n');
    });
  }

  test('set up globally, it gives the same commit as outside, and older versions can be checked out', async () => {
    const [user, outside] = [await makeLfsRepository(''), await makeLfsRepository('')];
    const script = `touch -d tomorrow asset.bin; echo two > file; git commit -qam text
      git checkout -q HEAD~2 -- asset.bin; cat asset.bin; git checkout -q HEAD -- asset.bin; git rev-parse HEAD:`;
    const expected = await outside.host(script);
    assert.match(expected, /^v1\n/);
    assert.equal(assertRan(await user.inside(script, COMMIT)), expected);
    assert.equal(await user.host('git show --format= --name-only; git status -s'), 'file\n');
  });

  test('an object under a false name does not get in', async () => {
    const user = await makeLfsRepository('--local');
    const before = await user.host('find .git/lfs -type f | sort');
    const script = `echo new > new.bin; id=$(sha256sum new.bin | cut -c-64); store=.git/lfs/objects/\${id:0:2}/\${id:2:2}
      mkdir -p $store; echo old > $store/$id; git add -A; git commit -qm new`;
    const run = await user.inside(script, COMMIT);
    assertRan(run, 125);
    assert.match(run.stderr, /main was not updated: the LFS object \w+ does not match its name/);
    assert.equal(await user.host('find .git/lfs -type f | sort'), before);
  });
});
