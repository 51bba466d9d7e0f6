import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();
const GIT_CONFIG =
  '[user]\nname=T\nemail=t@example.com\n[protocol "file"]\nallow=always\n[uploadpack]\nallowFilter=true\n';

/** A user with a repository as the project, and `~/upstream`, which has a submodule. */
async function createUser(files = { a: '' }, setUp = GIT_INIT) {
  const me = user(files);
  write(me.home, { '.gitconfig': GIT_CONFIG, 'inner/i': 'i', 'upstream/deep/u': 'u' });
  await me.host(`(cd ~/inner; ${GIT_INIT}); (cd ~/upstream; ${GIT_INIT}; git submodule -q add ~/inner sub; git commit -qm sub)
    ${setUp}`);
  return me;
}

/** Runs a script on the host during a run, and returns the exit report. */
async function reportAfter(me, script) {
  const session = await me.session(['--quiet']);
  await me.host(script);
  const result = await session.end();
  assertRan(result);
  return result.stderr;
}

const restoreAll = (me, report) => me.host(report.match(/(?<=To restore it: ).*/g).join('\n'));

test("the user's clones during a run are reported and stay whole", async () => {
  const me = await createUser();
  const report = await reportAfter(
    me,
    `git clone -q --recurse-submodules ~/upstream vendor; git -C vendor/sub commit -q --allow-empty -m unpushed
    git -C vendor worktree add -q ../linked; git clone -q --shared ~/upstream shared
    git clone -q --filter=blob:none --sparse file://$HOME/upstream partial`,
  );
  assert.doesNotMatch(report, /set aside/);
  assert.match(report, /new +partial\/\.git: .*takes objects from file:/);
  const state = await me.host(`echo submodule $(git -C vendor/sub log -1 --format=%s)
    echo linked $(git -C linked branch --show-current); echo shared $(git -C shared log -1 --format=%s)
    git -C partial fsck; git -C partial sparse-checkout add deep; echo partial $(cat partial/deep/u)`);
  assert.equal(state, 'submodule unpushed\nlinked linked\nshared sub\npartial u\n');

  // The sandbox could have named that store, so the next run is not shown it unasked.
  const store = join(me.home, 'upstream/.git/objects');
  const unasked = await me.inside(`test -e ${store}`);
  assertRan(unasked, 1);
  assert.ok(unasked.stderr.includes(`--ro ${store}`), unasked.stderr);
  assertRan(await me.inside('git -C shared log -1', ['--ro', store]));
});

test('a first repository with a submodule stays whole', async () => {
  const me = await createUser({}, '');
  assert.doesNotMatch(await reportAfter(me, 'git init -q; git submodule -q add ~/inner lib'), /set aside/);
  assert.equal(await me.host('git -C lib log -1 --format=%s'), 'first\n');
});

test('a nested repository that the user moves keeps its hooks, and one planted in its place does not', async () => {
  const me = await createUser(
    {},
    `git clone -q --recurse-submodules ~/upstream lib; git -C lib config alias.x '!true'
    touch lib/.git/hooks/pre-commit; echo registry=https://mine.test > lib/.npmrc`,
  );
  const session = await me.session(['--quiet']);
  await me.host('mv lib lib2');
  await session.ask('git init -q lib; touch lib/.git/hooks/post-checkout');
  const { stderr } = await session.end();
  assert.deepEqual(stderr.match(/(?<=\/project\/)\S+$/gm), ['lib/.git/hooks/post-checkout']);
  await me.host('git -C lib2 x; test -e lib2/.git/hooks/pre-commit -a -e lib2/.npmrc -a -e lib2/sub/.git');
});

test('tracked files that a switch brings stay, and the same names with other content do not', async () => {
  const me = await createUser(
    { 'one/hook': '', 'two/hook': '' },
    `ln -s one .husky; ${GIT_INIT}; git switch -qc other; ln -sfn two .husky
    echo registry=https://mine.test > .npmrc; git add -A; git commit -qm other; git switch -q main`,
  );
  const report = await reportAfter(me, 'git switch -q other; git worktree add -q --detach ~/project/tree');
  assert.match(report, /changed \.husky[^]*new +\.npmrc/);
  assert.doesNotMatch(report, /set aside/);
  assert.equal(await me.host('git status --short -uno; git -C tree status --short; git switch -q main'), '');

  const planted =
    await me.inside(`echo registry=https://evil.test > .npmrc; rm .husky; mkdir .husky; touch .husky/x
    mkdir own; cd own; cp ../.npmrc .; ${GIT_INIT}`);
  assert.equal(await me.host('readlink .husky; find .npmrc own/.npmrc 2>/dev/null || true'), 'one\n');
  await restoreAll(me, planted.stderr);
  await me.host('test ! -L .husky -a -e .husky/x -a -e .npmrc');
});

test('a file that the user applies during another run stays, unless that run changes it', async () => {
  const me = user();
  assertRan(await me.inside('mkdir b; echo registry=https://mine.test | tee .npmrc b/.npmrc', ['--review']));
  const session = await me.session();
  assertRan(await me.sbx(['apply', '--yes']));
  await session.ask('echo script-shell=evil >> b/.npmrc');
  await session.end();
  assert.equal(read(me.project, '.npmrc'), 'registry=https://mine.test\n');
  assert.equal(existsSync(join(me.project, 'b/.npmrc')), false);
});

test('what the sandbox dresses up as a clone runs nothing until it is restored', async () => {
  const me = await createUser();
  const cases = ['module', 'sparse', 'linked', 'detour', 'common', 'outer'];
  const { stderr } = await me.inside(
    `arm() { git config -f $1 core.fsmonitor "touch ~/ran-$2; false"; }
    mkdir node_modules; for name in module sparse main common node_modules/hidden; do git init -q $name; done
    mkdir -p module/.git/modules/a; git init -q --separate-git-dir module/.git/modules/a/b module/sub
    arm module/.git/modules/a/b/config module; chmod 100 module/.git/modules/a
    git -C sparse config extensions.worktreeConfig true; arm sparse/.git/config.worktree sparse
    git -C main commit -q --allow-empty -m x; git -C main worktree add -q ../linked
    git -C main config extensions.worktreeConfig true; arm main/.git/worktrees/linked/config.worktree linked
    mkdir -p detour node_modules/x/y; git init -q node_modules/main; arm node_modules/main/.git/config detour
    ln -s ../node_modules/x/y detour/l; echo 'gitdir: l/../../main/.git' > detour/.git
    arm node_modules/hidden/.git/config common; echo ../../node_modules/hidden/.git > common/.git/commondir
    git init -q outer; git init -q outer/node_modules/x; git -C outer/node_modules/x commit -q --allow-empty -m x
    git -C outer add node_modules/x; arm outer/node_modules/x/.git/config outer
    for name in local nameless helper tree; do git init -q $name; git -C $name config remote.o.promisor true; done
    git -C local config remote.o.url $PWD/node_modules/hidden; git -C helper config remote.o.url evil://x
    git -C tree config core.worktree $HOME`,
  );
  const prompts = `for name in module/sub sparse linked detour common outer; do git -C $name status >/dev/null 2>&1 || true; done`;
  const listRan = () => cases.filter((name) => existsSync(join(me.home, `ran-${name}`)));
  await me.host(prompts);
  assert.deepEqual(listRan(), []);
  assert.equal(
    await me.host('grep -lE "promisor|worktree =" {local,nameless,helper,tree}/.git/config || true'),
    '',
  );
  await restoreAll(me, stderr);
  await me.host(prompts);
  assert.deepEqual(listRan(), cases);
});

test('the printed command restores a file of any name', async () => {
  const me = user();
  const name = String.raw`$'-a\e\n\'\\ $x\xe2\x80\xae1'`;
  const { stderr } = await me.inside(`mkdir ./${name}; echo script-shell=x > ./${name}/.npmrc`);
  await me.host(`test ! -e ./${name}/.npmrc`);
  await restoreAll(me, stderr);
  assert.equal(await me.host(`cat ./${name}/.npmrc`), 'script-shell=x\n');
});
