import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { assertRan, openMachine, read, snapshot, write } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';
import { BOTH, commit, COMMIT, makeRepository, STATE } from './commit-support.ts';
import { IDENTITY, kill, METHODS } from './support.ts';

const machine = await openMachine();
const repository = (files, env) => makeRepository(machine, files, env);

const keptBy = (user) =>
  user.host("git for-each-ref --format='%(refname:lstrip=3) %(subject)' refs/sbx | sort");

describe('--git commit', { concurrency: 2 }, () => {
  test('commits and branches arrive with a clean status, and only with the option', async () => {
    const user = await repository();
    const script = `${commit('a')} && git switch -qc topic && git rm -q file && ${commit('b')} && git gc -q`;
    assert.notEqual((await user.inside(script)).status, 0);
    const run = await user.inside(script, COMMIT);
    assertRan(run);
    assert.match(run.stderr, /main moved forward, with 1 new commit[^]*you are now on topic/);
    assert.equal(await user.host(STATE), 'topic\nb\na\nfirst\n');
    assert.equal(
      await user.host('git log -1 --format=%an/%s main; ls ~/.local/state/sbx/commits'),
      'Tester/a\n',
    );
  });

  test('a first commit, a detached HEAD, and edits that stay uncommitted', async () => {
    const user = machine.user({ file: 'one\n' });
    write(user.home, { '.gitconfig': IDENTITY });
    await user.host('git init -qb main');
    assertRan(await user.inside(commit('a'), COMMIT));
    await user.host('git switch -q --detach; touch staged; git add staged');
    assertRan(await user.inside('echo b > a; git commit -qm b a; echo two > file', COMMIT));
    assert.equal(await user.host(STATE), 'b\na\n M file\nA  staged\n');
  });

  test('in a linked worktree, which cannot move the branch of another', async () => {
    const user = await repository();
    await user.host('git worktree add -q ../linked -b side');
    const cwd = join(user.home, 'linked');
    const run = await user.inside(`${commit('a')} && git update-ref refs/heads/main HEAD`, COMMIT, { cwd });
    assertRan(run);
    assert.match(run.stderr, /main was left as it is: another worktree has it checked out/);
    assert.equal(await user.host(STATE, { cwd }), 'side\na\nfirst\n');
    assert.equal(await user.host(STATE), 'main\nfirst\n');
  });

  test('with a submodule, in a submodule, and with borrowed objects', async () => {
    const user = await repository();
    await user.host(`git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library sub
      git commit -qm sub; git clone -q --shared . ../borrower; git -C sub switch -q main`);
    for (const cwd of [user.project, join(user.project, 'sub'), join(user.home, 'borrower')]) {
      assertRan(await user.inside(commit('a'), COMMIT, { cwd }));
      assert.equal(await user.host('git log -1 --format=%s; git status -s', { cwd }), 'a\n');
    }
  });

  test('it does not start with the git folder hidden', async () => {
    const user = await repository();
    const hidden = await user.inside('true', [...COMMIT, '--hide', '.git']);
    assert.match(hidden.stderr, /--git commit needs the git folder/);
  });

  test('no metadata comes back, and git on the host runs nothing that the sandbox wrote', async () => {
    const user = await repository();
    const ran = join(user.root, 'ran');
    write(user.project, { '.git/hooks/pre-commit': '#!/bin/sh\necho hook ran inside\n' });
    await user.host(
      `git config filter.mine.clean 'touch ${ran}; cat'; git remote add origin https://me:hunter2@example.com/r`,
    );
    const metadata = () =>
      snapshot(join(user.project, '.git')).filter(([name]) => /config|hooks|info/.test(name));
    const before = metadata();
    const script = `grep -r hunter2 .git; ${commit('a')} 2>&1; echo '* filter=mine' | tee .gitattributes > .git/info/attributes
      git config core.fsmonitor 'touch ${ran}'; git config core.hooksPath .; echo ${user.root} >> .git/objects/info/alternates
      printf '#!/bin/sh\\ntouch ${ran}' > reference-transaction; chmod +x reference-transaction
      for f in .git/hooks/post-commit .git/user-objects/x; do touch $f && echo $f; done; mv .git moved && echo moved
      ln -s ${user.home}/.gitconfig .git/refs/heads/link; mkfifo .git/refs/heads/pipe; chmod 0 .git/refs .git`;
    assert.equal(assertRan(await user.inside(script, COMMIT)), 'hook ran inside\n');
    assert.deepEqual(metadata(), before);
    assert.ok(!existsSync(ran) && !existsSync(join(user.project, '.git/objects/info/alternates')));
    assert.equal(await user.host("git for-each-ref --format='%(refname) %(subject)'"), 'refs/heads/main a\n');
    await user.host('git hash-object a');
    assert.ok(existsSync(ran), 'the filter does run when git reads the work tree');
  });

  test('deleted and contested branches and tags are kept aside, with the commands that take them', async () => {
    const user = await repository();
    await user.host('git branch doomed; git branch contested');
    const session = await user.session(COMMIT);
    // Nothing is exchanged while the index is locked, so both sides move the branch unaware of the other.
    await user.host('touch .git/index.lock');
    await session.ask(
      `git switch -q contested; ${commit('theirs')}; git switch -q main; git branch -D doomed; git tag v1`,
    );
    await user.host(
      'git branch -f contested $(git commit-tree -p main -m mine main^{tree}); rm .git/index.lock',
    );
    const { stderr } = await session.end();
    assert.match(stderr, /contested was left as it is: you moved it meanwhile/);
    assert.match(stderr, /the sandbox deleted doomed/);
    const own = "git for-each-ref --format='%(subject)' refs/heads refs/tags";
    assert.equal(await user.host(own), 'mine\nfirst\nfirst\n');
    assert.equal(await keptBy(user), 'heads/contested theirs\ntags/v1 first\n');
    for (const [, command] of stderr.matchAll(/To take it: (.+)/g)) await user.host(command);
    assert.equal(await user.host("git tag; git log -1 --format=%s --branches='rescued-*'"), 'v1\ntheirs\n');
  });

  test("the command that takes a contested current branch says that it stashes the user's files", async () => {
    const user = await repository();
    const session = await user.session(COMMIT);
    await user.host('touch .git/index.lock');
    await session.ask(commit('theirs'));
    await user.host(
      'git update-ref HEAD $(git commit-tree -p main -m mine main^{tree}); touch own; rm .git/index.lock',
    );
    const { stderr } = await session.end();
    const [, command] = /To take it: (.+)\n *That moves all uncommitted files into a stash, yours too/.exec(
      stderr,
    );
    await user.host(command);
    assert.equal(
      await user.host('git ls-files theirs; git ls-tree --name-only stash^3 own'),
      'theirs\nown\n',
    );
  });

  test('a hidden file is never committed as emptied', async () => {
    const user = await repository({ '.env': 'KEY=1\n', 'private/notes': 'mine\n' });
    write(user.project, { '.env': 'KEY=2\n', '.env.local': 'KEY=3\n' });
    const flags = [...COMMIT, '--hide', 'private'];
    assertRan(await user.inside(`${commit('a')} && ! git commit -qam nothing`, flags));
    assert.equal(
      await user.host('git show --format= --name-only; git status -s'),
      'a\n M .env\n?? .env.local\n',
    );
    const forced = await user.inside(
      `git update-index --no-skip-worktree .env && git add --sparse .env && ${commit('b')}`,
      flags,
    );
    assert.match(forced.stderr, /main was left as it is: it changes ".env", which was hidden/);
    assert.equal(await user.host('git show HEAD:.env'), 'KEY=1\n');
  });

  test("a new gitlink reaches neither the user's branch nor the index", async () => {
    const user = await repository();
    const run = await user.inside(`git init -q sub && (cd sub && ${commit('s')}) && ${commit('a')}`, COMMIT);
    assert.match(run.stderr, /it adds "sub" as a submodule/);
    assert.equal(await user.host('git ls-files; git log --format=%s'), 'file\nfirst\n');
    assert.equal(await keptBy(user), 'heads/main a\n');
  });

  test('an object under a false name does not get in', async () => {
    const user = await repository();
    const script = `at() { echo .git/objects/\${1:0:2}/\${1:2}; }
      false=$(echo false | git hash-object -w --stdin); true=$(echo a | git hash-object -w --stdin)
      cp -f $(at $false) $(at $true); ${commit('a')}`;
    const { stderr } = await user.inside(script, COMMIT);
    assert.match(stderr, /main was not updated: git [^]*is kept in/);
    assert.equal(await user.host(STATE), 'main\nfirst\n?? a\n');
  });

  test('a malformed object does not get in', async () => {
    const user = await repository();
    const script = `git update-ref HEAD $(git cat-file commit HEAD | sed 's/^author .*/author nobody/; s/first/bad/' |
      git hash-object --literally -t commit -w --stdin); git rev-parse HEAD`;
    const { stdout, stderr } = await user.inside(script, COMMIT);
    assert.match(stdout, /^\w{40}\n$/);
    assert.match(stderr, /main was not updated: git [^]*is kept in/);
    assert.equal(await user.host(`git cat-file -e ${stdout.trim()} || echo absent`), 'absent\n');
  });

  test("an upstream comes back only on a remote of the user's, a replacement is kept aside, and a remote ref is dropped", async () => {
    const user = await repository();
    await user.host('git remote add origin /nowhere');
    const script = `set -e; ${commit('a')}; git replace HEAD HEAD~; git update-ref refs/remotes/origin/main HEAD
      track() { git branch $1; git config branch.$1.remote "$2"; git config branch.$1.merge refs/heads/main; }
      track named origin; track url 'ext::touch ran'`;
    assertRan(await user.inside(script, COMMIT));
    assert.equal(
      await user.host('git config --get-regexp ^branch'),
      'branch.named.remote origin\nbranch.named.merge refs/heads/main\n',
    );
    assert.match(
      await user.host("git for-each-ref --format='%(refname)'"),
      /^refs\/heads\/main\nrefs\/heads\/named\nrefs\/heads\/url\nrefs\/sbx\/[^/]+\/replace\/\w+\n$/,
    );
  });

  test('the commits of a killed run arrive at the next start', async () => {
    const user = await repository();
    const session = await user.session(COMMIT);
    await session.ask(commit('a'));
    assert.doesNotMatch((await user.inside('true')).stderr, /earlier run/, 'not while it runs');
    await kill(session);
    assert.match((await user.inside('true')).stderr, /from an earlier run: main moved forward/);
    assert.equal(await user.host(STATE), 'main\na\nfirst\n');
  });

  for (const { method, env, options } of METHODS) {
    test(`with --review (${method}), commits wait for apply`, options, async () => {
      const user = await repository(undefined, env);
      const before = snapshot(user.project);
      assertRan(await user.inside(`git switch -qc topic && ${commit('a')}`, BOTH));
      const second = await user.inside(`git status -s && ${commit('b')}`, BOTH);
      assert.equal(assertRan(second), '');
      assert.match(second.stderr, /held for review: 2 new, commits on topic/);
      assert.deepEqual(snapshot(user.project), before);
      assertRan(await user.sbx(['apply']));
      assert.equal(await user.host(STATE), 'topic\nb\na\nfirst\n');
    });
  }

  test('commits with a discarded change do not land', async () => {
    const user = await repository();
    assertRan(await user.inside(commit('a'), BOTH));
    assertRan(await user.sbx(['discard', '--yes']));
    assertRan(await user.inside(`${commit('b')} && ${commit('c')}`, BOTH));
    assertRan(await user.sbx(['discard', '--yes', 'c']));
    assert.match((await user.sbx(['apply'])).stderr, /some of the changes were discarded/);
    assert.equal(await user.host(STATE), 'main\nfirst\n?? b\n');
    assert.equal(await keptBy(user), 'heads/main c\n');
  });

  test('Crush edits and commits under review', needs('crush'), async () => {
    const env = { PATH: `${toolBin('crush')}:${machine.lab.env.PATH}`, OPENROUTER_API_KEY: 'sk-or-fake' };
    const user = await repository(undefined, env);
    await serveProvider(machine.lab, { hosts: ['openrouter.ai'], command: commit('file') });
    assertRan(await user.sbx(['run', 'crush', ...BOTH, 'run', '-q', 'Do the task.']));
    assert.equal(read(user.project, 'file'), 'one\n');
    assert.match(assertRan(await user.sbx(['diff'])), /^\+file$/m);
    assertRan(await user.sbx(['apply']));
    assert.equal(await user.host(STATE), 'main\nfile\nfirst\n');
  });
});
