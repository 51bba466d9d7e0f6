import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();

function twoProjects() {
  const me = user({ 'one/a': '', 'two/a': '' });
  const shell = async (project, script, flags = [], preset = 'claude') =>
    assertRan(
      await me.sbx(['shell', preset, ...flags, '--', '-c', script], { cwd: join(me.project, project) }),
    );
  return { me, shell };
}

test('a home lasts for its project and agent, for an agent, or for one run (pitfall 12)', async () => {
  const { me, shell } = twoProjects();
  const note = 'cat ~/note 2>/dev/null; basename $PWD > ~/note';
  assert.deepEqual(
    [
      await shell('one', note),
      await shell('two', note),
      await shell('one', note),
      await shell('one', note, [], 'pi'),
    ],
    ['', '', 'one\n', ''],
  );
  assert.deepEqual(
    [await shell('one', note, ['--home', 'agent']), await shell('two', note, ['--home', 'agent'])],
    ['', 'one\n'],
  );
  assert.deepEqual(
    [await shell('one', note, ['--home', 'tmp']), await shell('one', note, ['--home', 'tmp'])],
    ['', ''],
  );
  assert.equal(await me.host('ls -A ~'), '.local\nproject\n');

  const listed = async () =>
    JSON.parse(assertRan(await me.sbx(['state', 'list', '--json'])))
      .map(({ name, project }) => `${name} ${project?.slice(-3)}`)
      .sort();
  assert.deepEqual(await listed(), ['claude-code one', 'claude-code two', 'claude-code undefined', 'pi one']);
  const inOne = { cwd: join(me.project, 'one') };
  assert.match((await me.sbx(['state', 'reset', 'claude'], inOne)).stderr, /--yes/);
  assertRan(await me.sbx(['state', 'reset', 'claude', '--yes'], inOne));
  assert.deepEqual(await listed(), ['claude-code two', 'claude-code undefined', 'pi one']);
  assertRan(await me.sbx(['state', 'reset', '--all', '--yes']));
  assert.deepEqual(await listed(), []);
});

test("the user's instructions and settings are copied through links, without credentials", async () => {
  const { me, shell } = twoProjects();
  const settings = {
    theme: 'dark',
    apiKeyHelper: 'echo canary',
    env: { MAX_THINKING_TOKENS: '9', ANTHROPIC_API_KEY: 'canary', OTHER: 'sk-canary0123456789abcdef' },
  };
  write(me.home, {
    'dotfiles/claude/CLAUDE.md': 'first',
    'dotfiles/claude/settings.json': JSON.stringify(settings),
    'dotfiles/claude/.credentials.json': 'canary',
    'dotfiles/skill/SKILL.md': 'skill',
    'dotfiles/skill/.env': 'canary',
  });
  await me.host(
    'ln -s dotfiles/claude ~/.claude; mkdir ~/.claude/skills; ln -s ~/dotfiles/skill ~/.claude/skills/mine; ln -s .. ~/.claude/skills/loop',
  );
  const look = `cd ~/.claude; cat CLAUDE.md skills/mine/SKILL.md; node -p 's = require("./settings.json"); [s.theme, s.env.MAX_THINKING_TOKENS].join()'; grep -rl canary ~; true`;
  assert.equal(await shell('one', `${look}; echo changed > CLAUDE.md`), 'firstskilldark,9\n');
  assert.equal(read(me.home, '.claude/CLAUDE.md'), 'first');
  write(me.home, { '.claude/CLAUDE.md': 'second', '.claude/settings.json': '{"env":{}}' });
  assert.equal(await shell('one', look), 'secondskill,\n');
});

test('links planted in a home lead the host nowhere (pitfalls 13 to 15)', async () => {
  const { me, shell } = twoProjects();
  write(me.home, { 'victim/settings.json': '{}', 'tools/bin/tool': '#!/bin/sh\necho tool' });
  await shell(
    'one',
    'rm -r ~/.claude ~/.claude.json; ln -s ~/victim ~/.claude; ln -s ~/victim/settings.json ~/.claude.json; ln -s ~/victim ~/tools',
  );
  assert.equal(
    await shell('one', '~/tools/bin/tool; ls ~/.claude/rules', ['--ro', '~/tools/bin']),
    'tool\nsbx.md\n',
  );
  assertRan(await me.sbx(['state', 'reset', '--all', '--yes']));
  assert.equal(await me.host('ls -A ~/victim; cat ~/victim/settings.json'), 'settings.json\n{}');
});

test('of a preset with no broker, only the login is shared between projects, and never one that holds a command', async () => {
  const { me, shell: shellOf } = twoProjects();
  write(me.home, {
    '.config/sbx/presets/plain.yaml':
      'schemaVersion: 1\nname: plain\nextends: claude-code\nlogins: { anthropic: { broker: null } }\n',
  });
  const shell = (project, script) => shellOf(project, script, [], 'plain');
  const file = '~/.claude/.credentials.json';
  await shell('one', `echo '{"claudeAiOauth":{"accessToken":"a"},"other":"private"}' > ${file}`);
  const shared = async () => JSON.parse(await shell('two', `cat ${file}`));
  assert.deepEqual(await shared(), { claudeAiOauth: { accessToken: 'a' } });
  await shell('one', `echo '{"claudeAiOauth":{"accessToken":"$(id)"}}' > ${file}`);
  assert.deepEqual(await shared(), { claudeAiOauth: { accessToken: 'a' } });

  const waiting = me.start(
    ['shell', 'plain', '--', '-c', `echo up; until grep -q renewed ${file}; do sleep 0.02; done`],
    { cwd: join(me.project, 'two') },
  );
  await eventually(() => waiting.stdout);
  await shell('one', `echo '{"claudeAiOauth":{"accessToken":"renewed"}}' > ${file}`);
  assertRan(await waiting.ended);
});

test('runs that start at once do not corrupt their home', async () => {
  const { shell } = twoProjects();
  const outputs = await Promise.all(Array.from({ length: 6 }, () => shell('one', 'cat ~/.claude.json')));
  for (const output of outputs) assert.equal(JSON.parse(output).hasCompletedOnboarding, true);
});
