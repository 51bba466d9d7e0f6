import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { whyHostRuns } from '../../packages/core/src/project/classify-host-run.js';
import { HOST_RUN_FILES } from '../../packages/core/src/project/host-run-files.js';
import { assertRan, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();
const listWritable = (paths) => `for path in ${paths.join(' ')}; do [ -w $path ] && echo $path; done; true`;

test('the files of other tools, in any case, are reported and are then read-only unless work edits them', async () => {
  const readOnly =
    `.github/extensions/x.mjs .github/agents/a.agent.md .opencode/modes/a.md .pi/npm/a .pi/git/a
    .pnpmfile.mjs .nvimrc app.code-workspace .ENVRC a/.VSCode/Tasks.json node_modules/.BIN/Node/a`.split(
      /\s+/,
    );
  const editable = `pnpm-workspace.yaml .cargo/config .mise/config.toml .mise.local.toml lefthook.yaml
    lefthook-local.yml .mvn/jvm.config .mvn/extensions.xml .idea/workspace.xml`.split(/\s+/);
  const all = [...readOnly, ...editable];
  const me = user();
  const { stderr } = await me.inside(
    `for path in ${all.join(' ')}; do mkdir -p $(dirname $path); echo x > $path; done`,
  );
  const reported = stderr.match(/(?<=new +)\S+(?=: )/g);
  assert.deepEqual(
    all.filter((path) => !reported.some((each) => path.startsWith(each))),
    [],
  );
  assert.deepEqual(
    assertRan(await me.inside(listWritable(all)))
      .trim()
      .split('\n'),
    editable,
  );
});

test('a name alone is judged the same way', () => {
  const runs = (path, isLink = false) => whyHostRuns(path, isLink, HOST_RUN_FILES) !== undefined;
  for (const path of ['a/.GIT/config', '.Husky/pre-commit', '.vſcode/tasks.json', 'a/b.Code-Workspace']) {
    assert.ok(runs(path), path);
  }
  for (const path of ['.vscode', 'tasks.json', 'node_modules/a/.envrc']) assert.ok(!runs(path), path);
  assert.ok(runs('.vscode', true) && runs('node_modules/.bin', true));
});

test('dotfiles that are linked into the home are read-only or reported', async () => {
  const me = user({ bashrc: '', 'git/config': '', 'kitty/kitty.conf': '', 'notes/bashrc': '' });
  await me.host(`ln -s $PWD/bashrc ~/.bashrc; mkdir ~/.config; ln -s $PWD/git $PWD/kitty ~/.config`);
  const result = await me.inside(
    `${listWritable(['bashrc', 'git/config', 'notes/bashrc'])}; echo x > kitty/kitty.conf`,
  );
  assert.equal(assertRan(result), 'notes/bashrc\n');
  assert.match(result.stderr, /changed kitty\/kitty\.conf: .*~\/\.config\/kitty/);
  assertRan(await me.inside('echo mine > bashrc', ['--rw', 'bashrc']));
  assert.equal(read(me.home, '.bashrc'), 'mine\n');
});

test("an agent's config folder as the project keeps its settings read-only", async () => {
  const me = user();
  const cwd = write(join(me.home, '.claude'), { 'settings.json': '{}', 'CLAUDE.md': '' });
  const result = await me.inside(`${listWritable(['settings.json', 'CLAUDE.md'])}; mkdir hooks`, [], { cwd });
  assert.equal(assertRan(result), 'CLAUDE.md\n');
  assert.match(result.stderr, /new +hooks: /);
});
