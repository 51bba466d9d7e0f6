import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, eventually, openMachine, read } from '../support/machine.ts';
import { BOTH, commit, COMMIT, findOffered, makeRepository, STATE } from './commit-support.ts';

const machine = await openMachine();
const DESCRIBE = `git fsck --no-dangling >&2; echo "branch: $(git branch --show-current)"
  git log --format='commit: %s %T'; git status --porcelain | sed 's/^/status: /'; git stash list --format='stash: %gs' | cut -c-20
  echo "open: $(ls .git | grep -E '^(MERGE_HEAD|rebase-)')"; git config --get-regexp '^branch' || true
  find . -name .git -prune -o -type f -print | sort | xargs md5sum`;

const CONFLICT = `git switch -qc other; echo theirs > file; echo new > added; git add -A; git commit -qm theirs
  git switch -q main; echo ours > file; git commit -qam ours`;
const PROTECTED = {
  file: 'one\n',
  '.vscode/settings.json': '{}\n',
  '.githooks/old': 'old\n',
  '.envrc': 'x\n',
};
const TEAMMATE = `git switch -qc other; echo '{"a":1}' > .vscode/settings.json; git mv .githooks/old .githooks/new
  git rm -q .envrc; echo fund=true > .yarnrc; git add -A; git commit -qm teammate; git switch -q main; ${commit('mine')}`;

/** Does the same outside and inside, and compares the repositories. */
async function compare(files, setUp, script, flags = COMMIT) {
  const dates = { GIT_AUTHOR_DATE: '1700000000 +0000', GIT_COMMITTER_DATE: '1700000000 +0000' };
  const [user, outside] = [
    await makeRepository(machine, files, dates),
    await makeRepository(machine, files, dates),
  ];
  await Promise.all([user.host(setUp), outside.host(setUp)]);
  const [run, expected] = await Promise.all([user.inside(`set -e; ${script}`, flags), outside.host(script)]);
  assert.equal(assertRan(run), expected);
  if (flags === BOTH) assertRan(await user.sbx(['apply', '--yes']));
  assert.equal(await user.host(DESCRIBE), await outside.host(DESCRIBE), run.stderr);
  return { user, stderr: run.stderr };
}

describe('--git commit, live', { concurrency: 2 }, () => {
  test('commits, stashes and fetches go both ways while the run lasts', async () => {
    const user = await makeRepository(machine);
    const session = await user.session(COMMIT);
    const look = 'git log --format=%s; git status -s; git stash list --format=%gs';
    await session.ask(commit('agent'));
    await eventually(
      async () => (await user.host(`export GIT_OPTIONAL_LOCKS=0; ${look}`)) === 'agent\nfirst\n',
    );
    // Until the index has followed, sbx may hold its lock.
    await eventually(async () => (await user.host('git diff-index HEAD')) === '');
    await user.host(
      `${commit('user')}; git update-ref refs/remotes/origin/new HEAD; echo x > file; git stash -qm mine`,
    );
    await eventually(async () => (await session.ask(look)) === 'user\nagent\nfirst\nOn main: mine\n');
    assert.equal(
      await session.ask('git log -1 --format=%s origin/new; git stash pop -q; git commit -qam last'),
      'user\n',
    );
    const { stderr } = await session.end();
    assert.match(stderr, /main moved forward, with 2 new commits/);
    assert.equal(await user.host(look), 'last\nuser\nagent\nfirst\n');
  });

  test('a host-run file is set aside even though its commit has landed', async () => {
    const user = await makeRepository(machine);
    const session = await user.session(COMMIT);
    await session.ask('echo script-shell=./x > .npmrc; git add -A; git commit -qm npmrc');
    await eventually(async () => (await user.host('git log -1 --format=%s')) === 'npmrc\n');
    await session.end();
    assert.equal(await user.host('cat .npmrc 2>/dev/null || echo gone'), 'gone\n');
  });

  test('the commits land in a project that was renamed meanwhile', async () => {
    const user = await makeRepository(machine);
    const session = await user.session(COMMIT);
    const cwd = join(user.home, 'renamed');
    renameSync(user.project, cwd);
    await session.ask(commit('a'));
    assertRan(await session.end());
    assert.equal(await user.host(STATE, { cwd }), 'main\na\nfirst\n');
  });

  test('a rewrite lands and the old tip is kept', async () => {
    const { user, stderr } = await compare(undefined, commit('mine'), 'git commit -q --amend -m amended');
    const kept = /main was rewritten, with 1 new commit. Its old tip is kept as (\S+)/.exec(stderr)?.[1];
    assert.equal(await user.host(`git log --format=%s ${kept}`), 'mine\nfirst\n');
  });
});

describe('--git commit carries state', { concurrency: 2 }, () => {
  const RESOLVE = 'git status -s; echo both > file; git add file; export GIT_EDITOR=true';
  const CASES = {
    "the user's merge, resolved inside": [`${CONFLICT}; ! git merge -q other`, `${RESOLVE}; git commit -q`],
    "the user's rebase, finished inside": [
      `${CONFLICT}; ! git rebase -q other`,
      `${RESOLVE}; git rebase --continue >&2`,
    ],
    "the user's rebase, left alone": [`${CONFLICT}; ! git rebase -q other`, 'git status -s'],
    'a merge that stops inside': [CONFLICT, '! git merge -q other'],
    'staged files, stashes and upstreams': [
      `git remote add origin /nowhere; git update-ref refs/remotes/origin/main HEAD
      for n in 1 2; do echo $n > file; git stash -qm s$n; done; echo a > a; git add a`,
      `git diff --cached --name-only; git stash list --format=%gs; git stash drop -q 'stash@{1}'; git stash -qm s3
      git switch -qc topic --track origin/main; echo b > b; git add b; git rm -q file`,
    ],
  };
  for (const [name, [setUp, script]] of Object.entries(CASES)) {
    test(name, () => compare({ file: 'one\n' }, setUp, script));
  }
  test('a merge that is resolved under review', () =>
    compare({ file: 'one\n' }, ...CASES["the user's merge, resolved inside"], BOTH));
});

describe('--git commit and protected files', { concurrency: 2 }, () => {
  const CASES = {
    checkout: 'git checkout -q other; echo edit > file; git commit -qam edit',
    merge: 'git merge -q --no-edit other',
    'rebase, stash and amend': `echo edit > file; git stash -q; git rebase -q other; git stash pop -q
      git commit -qa --amend -m amended`,
    bisect: `git merge -q --no-edit other; git bisect start HEAD HEAD~2 >&2
      git bisect run test ! -e mine >&2; git log -1 --format=%s refs/bisect/bad; git bisect reset >&2`,
  };
  for (const [name, script] of Object.entries(CASES)) {
    test(name, () => compare(PROTECTED, TEAMMATE, `${script}; git status -s`));
  }

  test("the user's copy follows during the run, and stays protected", async () => {
    const user = await makeRepository(machine, PROTECTED);
    await user.host(TEAMMATE);
    const session = await user.session(COMMIT);
    await session.ask('git checkout -q other');
    await eventually(() => read(user.project, '.vscode/settings.json') === '{"a":1}\n');
    assert.match(
      await session.ask('cat .vscode/settings.json; echo > .vscode/settings.json'),
      /"a":1[^]*Read-only/,
    );
    assertRan(await session.end());
  });

  test('content that a sandbox made waits for sbx apply, in later runs too', async () => {
    const user = await makeRepository(machine, PROTECTED);
    const plant = `git switch -qc planted; git rm -q --cached --sparse .githooks/old
      git update-index --cacheinfo 100644,$(echo planted | git hash-object -w --stdin),.envrc
      git update-index --skip-worktree .envrc; git commit -qm planted`;
    const copies = () => user.host('cat .envrc; ls .githooks 2>/dev/null || true');
    assert.match((await user.inside(plant, COMMIT)).stderr, /protected, so not updated: .*\.envrc/);
    assertRan(await user.inside('git checkout -q main', COMMIT));
    assert.equal(await user.host('git status -s'), '');
    const { stderr } = await user.inside('git checkout -q planted', COMMIT);
    assert.match(findOffered(stderr, 'To take it'), / apply$/);
    assert.equal(await copies(), 'x\nold\n');
    const shown = assertRan(await user.sbx(['diff']));
    assert.match(shown, /^\+\+\+ b\/\.envrc\n@@ -1 \+1 @@\n-x\n\+planted$/m);
    assert.match(shown, /b\/\.githooks\/old\ndeleted file mode 100644/);
    assertRan(await user.sbx(['apply', '--yes']));
    assert.equal(await copies(), 'planted\n');
    assert.equal(await user.host('git status -s'), '');
  });

  test('sbx diff and sbx apply cover a waiting file and a review together', async () => {
    const user = await makeRepository(machine, PROTECTED);
    await user.host(`git switch -qc other; echo y > .envrc; git commit -qam other; git switch -q main
      git update-ref refs/remotes/origin/other other; git branch -qD other`);
    assertRan(await user.inside('git merge -q origin/other', COMMIT));
    assertRan(await user.inside('echo two > file', ['--review']));
    const list = async (...paths) =>
      JSON.parse(assertRan(await user.sbx(['diff', '--json', ...paths]))).map(({ path }) => path);
    assert.deepEqual(await list(), ['.envrc', 'file']);
    assert.deepEqual(await list('.envrc'), ['.envrc']);
    assertRan(await user.sbx(['apply', '--yes']));
    assert.equal(await user.host('cat .envrc file'), 'y\ntwo\n');
    assert.deepEqual(await list(), []);
  });

  const clashIn = (path) => `git switch -qc clash; echo theirs > ${path}; git commit -qam theirs
    git switch -q main; echo ours > ${path}; git commit -qam ours`;
  const resolve = (path) =>
    `git merge -q clash >&2 || true; git checkout -q --theirs ${path}; git commit -qam merged`;
  const BLOCKED = {
    'a conflict in a protected file': [clashIn('.vscode/settings.json'), resolve('.vscode/settings.json')],
    'a conflict in a protected folder': [clashIn('.githooks/old'), resolve('.githooks/old')],
    'a conflict in a hidden file': [
      `echo A=1 > .env; git add .env; git commit -qm env; ${clashIn('.env')}`,
      resolve('.env'),
      ['--hide', '.env'],
    ],
    'a reset of an edited protected file': ['echo edit > .envrc', 'git reset -q --hard'],
  };
  for (const [name, [setUp, script, flags = []]] of Object.entries(BLOCKED)) {
    test(`at ${name}, the report names an option that works`, async () => {
      const user = await makeRepository(machine, PROTECTED);
      await user.host(setUp);
      const { stderr } = await user.inside(`set -e; ${script}`, [...COMMIT, ...flags]);
      const option = findOffered(stderr, 'To allow it, run again with').split(' ');
      const allowed = await compare(PROTECTED, setUp, script, [...COMMIT, ...flags, ...option]);
      assert.doesNotMatch(allowed.stderr, /a git command failed/);
    });
  }

  test("the user's uncommitted edits to them can be committed", () =>
    compare(PROTECTED, 'echo y > .envrc; echo new > .githooks/new', 'git add -A; git commit -qm all'));
});
