import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, snapshot, write } from '../support/machine.js';

const { user } = await openMachine();

const REPOSITORY = (folder) =>
  `mkdir -p ${folder} && (cd ${folder} && echo ${folder} > file.txt && ${GIT_INIT})`;
const SUBMODULE = `${REPOSITORY('library')}; ${REPOSITORY('main')}; cd main; git -c protocol.file.allow=always submodule -q add ../library lib/one`;

/** A name, how to make the layout, where to start, and the work tree to try. */
const LAYOUTS = [
  ['a plain repository', REPOSITORY('main'), 'main'],
  ['a subfolder', `${REPOSITORY('main')}; mkdir -p main/apps/x`, 'main/apps/x', '../..'],
  ['a folder of repositories', `${REPOSITORY('all/one')}; ${REPOSITORY('all/deep/two')}`, 'all', 'deep/two'],
  ['a linked worktree', `${REPOSITORY('main')}; git -C main worktree add -q ../linked`, 'linked'],
  [
    'a worktree inside the checkout',
    `${REPOSITORY('main')}; git -C main worktree add -q trees/a`,
    'main',
    'trees/a',
  ],
  [
    'a worktree of a bare repository',
    `${REPOSITORY('main')}; git clone -q --bare main bare.git; git -C bare.git worktree add -q ../linked`,
    'linked',
  ],
  ['a submodule, from above', SUBMODULE, 'main', 'lib/one'],
  ['a submodule, from inside', SUBMODULE, 'main/lib/one'],
  ['a separate git folder', `${REPOSITORY('main')}; git -C main init -q --separate-git-dir ../store`, 'main'],
  ['a clone that borrows objects', `${REPOSITORY('main')}; git clone -q --shared main shared`, 'shared'],
];

for (const [name, make, start, tree = '.'] of LAYOUTS) {
  test(`git is usable and read-only in ${name}`, async () => {
    const me = user();
    await me.host(make);
    const before = snapshot(me.project);
    const script = `cd ${tree}; git log --format=%s; cp file.txt /tmp; echo more >> file.txt; git status --short; git diff --shortstat
      for attempt in 'git add file.txt' 'git config core.pager x' 'mv .git away' 'touch .git'; do $attempt 2>/dev/null && echo "did $attempt"; done
      cp /tmp/file.txt .`;
    const result = await me.inside(script, [], { cwd: join(me.project, start) });
    assert.equal(assertRan(result), 'first\n M file.txt\n 1 file changed, 1 insertion(+)\n');
    assert.match(result.stderr, /^[^\n]*git read-only \(to commit: --git commit\)[^\n]*\n$/);
    assert.deepEqual(snapshot(me.project), before);
  });
}

test("a worktree does not show the main checkout's files", async () => {
  const me = user();
  await me.host(`${REPOSITORY('main')}; git -C main worktree add -q ../linked`);
  assert.equal(
    assertRan(await me.inside('ls -A ../main', [], { cwd: join(me.project, 'linked') })),
    '.git\n',
  );
});

const PLANTED = {
  'the home': `echo "gitdir: $HOME/.ssh" > .git`,
  'another repository': `echo "gitdir: $HOME/other/.git" > .git`,
  'another repository, by a link': 'ln -s ~/other/.git .git',
  "another repository's worktree": `git -C ~/other worktree add -q ../theirs; cp ~/theirs/.git .git`,
  "another repository's separate folder": `git -C ~/other init -q --separate-git-dir ~/store; cp ~/other/.git .git`,
  'another repository, by commondir': `git init -q; echo ~/other/.git > .git/commondir`,
  "another repository's objects": `touch mine; ${GIT_INIT}; echo ~/other/.git/objects > .git/objects/info/alternates`,
};

for (const [name, plant] of Object.entries(PLANTED)) {
  test(`a pointer to ${name} mounts nothing (pitfall 16)`, async () => {
    const me = user();
    write(me.home, { '.ssh/HEAD': 'private' });
    await me.host(`(cd ~; ${REPOSITORY('other')}); ${plant}`);
    assert.equal(assertRan(await me.inside('ls -d ~/.ssh ~/other ~/store 2>/dev/null; echo ran')), 'ran\n');
  });
}

test("the user's name and ignore rules work inside; credentials are out of view", async () => {
  const me = user({ 'a.txt': '', '.npmrc': 'save-exact=true\n//npm.test/:_authToken=canary\n' });
  write(me.home, {
    '.gitconfig': '[include]\npath = identity\n[github]\ntoken = canary\n',
    identity: '[user]\nname = "Tester \\"T\\""\nemail = tester@example.com\n',
    '.config/git/ignore': '*.swp\n',
  });
  await me.host(`${GIT_INIT}; touch a.swp; git remote add origin https://me:canary@git.test/a.git
    git config http.https://git.test/.extraheader 'Authorization: basic canary'`);
  const script =
    'git config user.name; git remote get-url origin; git status --short a.swp; head -1 .npmrc; git config -l | cat - .git/config .npmrc | grep -c canary';
  assert.equal((await me.inside(script)).stdout, 'Tester "T"\nhttps://git.test/a.git\nsave-exact=true\n0\n');

  const session = await me.session();
  await me.host('git config branch.main.remote origin');
  assert.equal(
    await session.ask('while grep -q canary .git/config; do sleep 0.02; done; git config branch.main.remote'),
    'origin\n',
  );
  assertRan(await session.end());
});

test("git has the user's name under a program that clears the variables, as MCP clients do", async () => {
  const me = user({ 'a.txt': '' });
  write(me.home, { '.gitconfig': '[user]\nname = Tester\n' });
  const script = 'env -i HOME="$HOME" PATH="$PATH" git config user.name';
  assert.equal(await me.host(script), 'Tester\n');
  assert.equal((await me.inside(script)).stdout, 'Tester\n');
});

test('hooks and config that git finds in the work tree are read-only', async () => {
  const me = user({
    'tools/hooks/pre-commit': '',
    'shared.gitconfig': '',
    'scripts/check': '',
    'free.txt': '',
  });
  await me.host(
    `${GIT_INIT}; git config core.hooksPath tools/hooks; git config include.path ../shared.gitconfig; ln -s ../../scripts/check .git/hooks/pre-push`,
  );
  const script =
    'for file in tools/hooks/new shared.gitconfig scripts/check free.txt; do touch $file 2>/dev/null && echo $file; done';
  assert.equal(assertRan(await me.inside(script)), 'free.txt\n');
});

test("the host runs nothing from a repository's config", async () => {
  const me = user({ '.env': 'A=1', '.gitattributes': '* filter=x\n' });
  await me.host(
    `${GIT_INIT}; git config core.fsmonitor 'touch ~/ran'; git config filter.x.clean 'touch ~/ran'; touch .env`,
  );
  assertRan(await me.inside('true'));
  assert.equal(existsSync(join(me.home, 'ran')), false);
  await me.host('git status');
  assert.equal(existsSync(join(me.home, 'ran')), true);
});

test('/ and the home are refused as the project, and a repository at the home is passed over (pitfall 18)', async () => {
  const me = user();
  for (const cwd of ['/', me.home, me.root]) {
    const result = await me.inside('true', [], { cwd });
    assertRan(result, 125);
    assert.match(result.stderr, /cannot be the project.*--project/);
  }
  await me.host(`cd ~; echo private > notes; ${GIT_INIT}`);
  assert.equal(assertRan(await me.inside('ls -d ~/notes ~/.git 2>/dev/null; pwd')), `${me.project}\n`);
});

test('config that is included at one remove, or from the home, is read-only, and a missing one is named', async () => {
  const me = user({
    first: '[include]\npath = sub/second\n',
    'sub/second': '[include]\npath = ../first\n',
    own: '',
    free: '',
  });
  await me.host(`${GIT_INIT}; git config includeIf.onbranch:other.path ../first; git config include.path ../later
    git config --global include.path project/own`);
  const script = 'for path in first sub/second own free; do touch $path 2>/dev/null && echo $path; done';
  const run = await me.inside(script);
  assert.equal(assertRan(run), 'free\n');
  await me.host(/includes .*later.*which does not exist.*: (touch .*)/.exec(run.stderr)[1]);
  const next = await me.inside('touch later free; ls later; test -w later || echo read-only');
  assert.equal(assertRan(next), 'later\nread-only\n');
  assert.doesNotMatch(next.stderr, /does not exist/);
});
