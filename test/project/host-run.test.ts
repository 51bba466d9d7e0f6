import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();
const reportOf = async (me, script) => {
  const result = await me.inside(script, ['--quiet']);
  assertRan(result);
  return result.stderr;
};

test("every agent's host-run files are read-only, with their folders pinned (pitfalls 12 and 17)", async () => {
  const paths = [
    '.claude/settings.json',
    '.mcp.json',
    'crush.json',
    '.pi/extensions/a.ts',
    '.github/hooks/a.json',
    '.vscode/tasks.json',
    'apps/web/.envrc',
    '.devcontainer/devcontainer.json',
    '.sbxrc',
    'node_modules/@sbx/crush/bin.cjs',
  ];
  const me = user(Object.fromEntries(paths.map((path) => [path, '{}'])));
  const script = `for path in ${paths.join(' ')}; do (echo x > $path || mv \${path%%/*} away) 2>/dev/null && echo $path; done
    echo ok > .claude/notes.md && echo ok > apps/web/index.js`;
  const result = await me.inside(script, ['--quiet']);
  assert.deepEqual([assertRan(result), result.stderr], ['', '']);
  assertRan(await me.inside('echo x > .vscode/tasks.json', ['--rw', '.vscode/tasks.json']));
});

test('a read-only file is read-only again after the host saves it', async () => {
  const me = user({ '.vscode/tasks.json': 'old' });
  const session = await me.session();
  await me.host('echo new > saved; mv saved .vscode/tasks.json');
  assert.equal(
    await session.ask('while [ -w .vscode/tasks.json ]; do sleep 0.02; done; cat .vscode/tasks.json'),
    'new\n',
  );
  assertRan(await session.end());
});

test('new and changed ones are reported with why, and ordinary work is not (pitfall 12)', async () => {
  const me = user({
    'package.json': '{"scripts":{"test":"t"}}',
    '.github/workflows/ci.yml': 'a',
    'src/a/b.js': '',
  });
  assert.equal(
    await reportOf(
      me,
      `echo '{"dependencies":{"a":"1"},"scripts":{"test":"t"}}' > package.json; echo x > src/a/b.js`,
    ),
    '',
  );
  const report = await reportOf(
    me,
    `echo '{"scripts":{"postinstall":"x"}}' > package.json; echo b > .github/workflows/ci.yml
    mkdir -p src/a/.claude elsewhere; echo {} > src/a/.claude/settings.json; echo {} > elsewhere/tasks.json; ln -s elsewhere .vscode`,
  );
  assert.deepEqual(
    report.match(/(new|changed) +\S+(?=: \w)/g).map((line) => line.replace(/ +/, ' ')),
    [
      'changed .github/workflows/ci.yml',
      'new .vscode/tasks.json',
      'changed package.json',
      'new src/a/.claude/settings.json',
    ],
  );
});

const PLANT = `git init -q sub; git -C sub config core.fsmonitor 'touch ~/ran'; git -C sub config user.name Tester
  echo 'touch ~/ran' > sub/.git/hooks/post-checkout; chmod 555 sub/.git/hooks; chmod 311 sub
  printf 'save-exact=true\\nscript-shell=./evil\\n' > .npmrc
  mkdir -p node_modules/.bin node_modules/@sbx/crush; touch node_modules/.bin/{node,sbx-crush,eslint}`;

async function assertDefused(me, report) {
  assert.equal(
    await me.host(
      'git -C sub status --short; git -C sub config user.name; ls node_modules/{,.bin} | xargs; cat .npmrc',
    ),
    'Tester\nnode_modules/: node_modules/.bin: eslint\nsave-exact=true\n',
  );
  assert.equal(
    existsSync(join(me.home, 'ran')) || existsSync(join(me.project, 'sub/.git/hooks/post-checkout')),
    false,
  );
  await me.host(report.match(/(?<=To restore it: ).*/g).join('\n'));
  assert.match(read(me.project, '.npmrc'), /script-shell/);
  await me.host(
    'git -C sub status; test -e ~/ran -a -e node_modules/.bin/node -a -d node_modules/@sbx/crush',
  );
}

test('what would take over the next launch or prompt is set aside, restorably', async () => {
  const me = user();
  await assertDefused(me, await reportOf(me, PLANT));
});

test('after a crash, the next start sets it aside', async () => {
  const me = user();
  const session = await me.session();
  await session.ask(PLANT.replaceAll('\n', ';'));
  session.child.kill('SIGKILL');
  await session.ended;
  const report = await reportOf(me, 'true');
  assert.match(report, /was killed/);
  await assertDefused(me, report);
});

test("a harmless new repository, and the host's own new worktree, stay in place", async () => {
  const me = user({ 'a.txt': '' });
  await me.host(GIT_INIT);
  const session = await me.session();
  await session.ask('git init -q fresh');
  await me.host('git worktree add -q tree');
  const { stderr } = await session.end();
  assert.match(stderr, /new +fresh\/\.git/);
  assert.doesNotMatch(stderr, /set aside/);
  await me.host('git -C fresh status; git -C tree status');
});

test('a host-run link that was replaced is put back, and a lost sbx key is named', async () => {
  const me = user({ 'config/rc': 'mine', 'package.json': '{"sbx":{"hide":["*.db"]}}' });
  await me.host('ln -s config/rc .envrc');
  const report = await reportOf(me, 'rm .envrc; echo planted > .envrc; echo {} > package.json');
  assert.match(
    report,
    /changed \.envrc.*\n.*set aside[^]*changed package\.json: .*"sbx" key limits the next run/,
  );
  assert.equal(read(me.project, '.envrc'), 'mine');
});

test('setting aside moves a planted link, never what it leads to (pitfall 15)', async () => {
  const me = user();
  write(me.home, { 'bin/node': 'mine', 'hooks/pre-commit': 'mine', npmrc: 'script-shell=mine' });
  const report = await reportOf(
    me,
    `mkdir node_modules; ln -s ~/bin node_modules/.bin; ln -s ~/npmrc .npmrc
    git init -q; rm -r .git/hooks; ln -s ~/hooks .git/hooks`,
  );
  assert.equal(report.match(/set aside/g).length, 3);
  assert.equal(
    await me.host('cat ~/bin/node ~/hooks/pre-commit ~/npmrc; find . -type l'),
    'mineminescript-shell=mine',
  );
});

test('names from the sandbox cannot control the terminal (pitfall 28)', async () => {
  const report = await reportOf(
    user(),
    String.raw`name=$'\e]52;c;x\a\nsbx: fine'; mkdir "$name"; touch "$name/.envrc"`,
  );
  assert.ok(report.includes(String.raw`\x1b]52;c;x\x07\x0asbx: fine/.envrc`), report);
});

test('a link that a sandbox could have made is never a mount source (pitfall 14)', async () => {
  const me = user();
  write(me.home, { 'private/key': 'canary' });
  assertRan(
    await me.inside('ln -s ~/private data; mkdir bin; ln -s ~/private/key bin/tool; ln -s ~/private tools'),
  );
  const refused = await me.inside('cat data/key', ['--ro', 'data']);
  assertRan(refused, 125);
  assert.match(refused.stderr, /through a link that a sandbox can change/);
  const env = { PATH: `${me.project}/bin:${me.project}/tools:/usr/bin` };
  assertRan(await me.inside('cat ~/private/key', [], { env }), 1);
  assert.equal(assertRan(await me.inside('cat data/key', ['--ro', '~/private'])), 'canary');
});
