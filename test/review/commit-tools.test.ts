import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { assertRan, openMachine, write } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';
import { commit, COMMIT, findOffered, makeRepository, STATE } from './commit-support.ts';

const machine = await openMachine();

describe('--git commit with other tools', { concurrency: 2 }, () => {
  test('a worktree that is made inside works on the host, and in the next run', async () => {
    const user = await makeRepository(machine, { '.envrc': 'x\n', '.gitignore': 'trees\n' });
    await user.host(
      'mkdir lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib; git commit -qm lib',
    );
    const first = await user.inside(
      `git worktree add -q trees/foo -b foo; cd trees/foo; cat .envrc; ${commit('a')}`,
      COMMIT,
    );
    assert.equal(assertRan(first), 'x\n');
    assert.doesNotMatch(first.stderr, /envrc|\.git\b/);
    const cwd = join(user.project, 'trees/foo');
    assert.equal(await user.host(STATE, { cwd }), 'foo\na\nlib\nfirst\n');
    assertRan(await user.inside(`cd trees/foo; ${commit('b')}; touch c; git add c`, COMMIT));
    assert.equal(await user.host(STATE, { cwd }), 'foo\nb\na\nlib\nfirst\nA  c\n');
  });

  test('claude -w commits in its worktree twice in a row', needs('claude'), async () => {
    const env = { PATH: `${toolBin('claude')}:${machine.lab.env.PATH}`, ANTHROPIC_API_KEY: 'sk-ant-fake' };
    const user = await makeRepository(machine, { '.claude/settings.json': '{}' }, env);
    await serveProvider(machine.lab, { hosts: ['api.anthropic.com'], command: commit('file') });
    for (const log of ['file\nfirst\n', 'file\nfile\nfirst\n']) {
      const run = await user.sbx(['run', 'claude', ...COMMIT, '--yolo', '--', '-w', 'foo', '-p', 'Do it.']);
      assertRan(run);
      assert.doesNotMatch(run.stderr, /settings\.json/);
      const cwd = join(user.project, '.claude/worktrees/foo');
      assert.equal(await user.host('git log --format=%s; git status -s', { cwd }), log, run.stderr);
    }
  });

  test('a submodule that is fetched inside works on the host, without the settings made inside', async () => {
    const user = await makeRepository(machine);
    const allow = 'git -c protocol.file.allow=always';
    await user.host(`git clone -q . ../library; ${allow} submodule -q add ../library lib; git commit -qm lib
      git clone -q "$PWD" ../clone`);
    const cwd = join(user.home, 'clone');
    const script = `${allow} submodule -q update --init && git -C lib config core.fsmonitor planted`;
    const run = await user.inside(script, [...COMMIT, '--ro', join(user.home, 'library')], { cwd });
    assertRan(run);
    const look =
      'git status -s; git submodule status; cd lib; git fsck; git status -s; git config -l --local | sort';
    const plain = join(user.home, 'plain');
    await user.host(`${allow} clone -q --recurse-submodules "$PWD" ${plain}`);
    const expected = (await user.host(look, { cwd: plain })).replace(/^branch\..*\n/gm, '');
    assert.equal(await user.host(look, { cwd }), expected, run.stderr);
  });

  test("husky's folder can be rewritten, and the host's hooks stay", async () => {
    const user = await makeRepository(machine, { '.husky/pre-commit': 'true\n' });
    // What husky 9's install step does.
    const install = (
      text,
    ) => `git config core.hooksPath .husky/_ && rm -f .husky/_/husky.sh && mkdir -p .husky/_ &&
      echo '*' > .husky/_/.gitignore && printf '#!/bin/sh\\necho ${text}' > .husky/_/pre-commit && chmod +x .husky/_/pre-commit`;
    assert.equal(
      assertRan(await user.inside(`${install('fresh')} && ${commit('a')} 2>&1`, COMMIT)),
      'fresh\n',
    );
    await user.host(install('host'));
    assert.equal(
      assertRan(await user.inside(`${install('inside')} && ${commit('b')} 2>&1`, COMMIT)),
      'inside\n',
    );
    assert.equal(await user.host(`${commit('c')} 2>&1`), 'host\n');
  });

  test("a filter of the user's config applies inside, in read-only mode too", async () => {
    const user = await makeRepository(machine);
    write(user.project, {
      '.gitattributes': '*.txt filter=up\n*.bin filter=lfs\n',
      'a.txt': 'a\n',
      'a.bin': 'b\n',
    });
    await user.host(
      `git config --global filter.up.clean 'tr "a-z" A-Z'; git lfs install; git add -A; git commit -qm a`,
    );
    const look = 'touch -d tomorrow a.txt a.bin; git status -s && git diff';
    assert.equal(assertRan(await user.inside(look)), '');
    await user.host('mv ~/.gitconfig ~/more; git config --global include.path more');
    assertRan(await user.inside('echo new > a.txt; git commit -qam new', COMMIT));
    assert.equal(await user.host('git show HEAD:a.txt; git show --format= --name-only'), 'NEW\na.txt\n');
  });

  test("the user's own sparse checkout stays as it is, past a protected file too", async () => {
    const user = await makeRepository(machine, { '.envrc': 'x\n', 'in/a': 'a\n', 'out/b': 'b\n' });
    await user.host(`git switch -qc other; echo y | tee .envrc in/a out/b; git commit -qam other
      git switch -q main; git sparse-checkout set --cone in`);
    assert.equal(assertRan(await user.inside('git checkout -q other; git status -s; ls', COMMIT)), 'in\n');
    assert.equal(await user.host(`${STATE}; ls; cat .envrc in/a`), 'other\nother\nfirst\nin\ny\ny\n');
  });

  test('where the user signs commits, one command signs the new ones', async () => {
    const user = await makeRepository(machine);
    await user.host(`ssh-keygen -qt ed25519 -N '' -f ~/key; git config gpg.format ssh
      git config user.signingKey ~/key; git config commit.gpgSign true`);
    const { stderr } = await user.inside(`${commit('a')}; ${commit('b')}`, COMMIT);
    const count = "git log --format=raw | grep -c '^gpgsig' || true";
    assert.equal(await user.host(count), '0\n');
    await user.host(findOffered(stderr, 'They are unsigned. To sign them'));
    assert.equal(await user.host(`${count}; ${STATE}`), '2\nmain\nb\na\nfirst\n');
  });
});
