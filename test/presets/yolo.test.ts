import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.ts';

const { lab, user } = await openMachine();

function userWithAgent(script, fields, files = {}) {
  const me = user({}, { OPENAI_API_KEY: 'sk-fake-key' });
  const preset = { schemaVersion: 1, name: 'mine', title: 'Mine', testedWith: '1', command: 'mine' };
  write(me.home, {
    'bin/mine': `#!/bin/sh\n${script}\n`,
    '.config/sbx/presets/mine.json': JSON.stringify({ ...preset, providers: ['openai'], ...fields }),
    ...files,
  });
  const env = { PATH: `${join(me.home, 'bin')}:${lab.env.PATH}` };
  return { ...me, run: (...words) => me.sbx(['run', 'mine', ...words], { env }) };
}

test("--yolo sets a variable and a setting, and the next run has the user's own value again", async () => {
  const me = userWithAgent(
    'echo "mode=$MODE"; cat ~/.mine/config.yaml',
    {
      copyIn: { '.mine/config.yaml': 'settings' },
      yolo: { env: { MODE: 'auto' }, files: { '.mine/config.yaml': { approve: 'all', trusted: true } } },
    },
    { '.mine/config.yaml': 'approve: never\ntheme: dark\n' },
  );
  const lines = async (...flags) =>
    assertRan(await me.run(...flags))
      .trim()
      .split('\n')
      .sort();
  assert.deepEqual(await lines('--yolo'), ['approve: all', 'mode=auto', 'theme: dark', 'trusted: true']);
  assert.deepEqual(await lines(), ['approve: never', 'mode=', 'theme: dark']);
});

test('the flag goes after its subcommand, and yields to options that reject it', async () => {
  const me = userWithAgent('echo "$@"', {
    yolo: { after: { exec: ['--auto', 'high'] } },
    arguments: { always: ['-q'], yolo: ['--yes'], noYolo: ['--prompt'], valueOptions: ['--cwd'] },
  });
  for (const [given, expected] of [
    ['--cwd exec exec task', '-q --cwd exec exec --auto high task'],
    ['exec --auto=low task', '-q exec --auto=low task'],
    ['task', '-q --yes task'],
    ['--prompt=task', '-q --prompt=task'],
  ]) {
    assert.equal(assertRan(await me.run('--yolo', '--', ...given.split(' '))), `${expected}\n`);
  }
  assert.equal(assertRan(await me.run('--', 'exec', 'task')), '-q exec task\n');
});

test('sbx says when --yolo has nothing to turn on', async () => {
  assert.match((await userWithAgent('true', {}).run('--yolo')).stderr, /Mine has no "don't ask" mode/);
  const approving = userWithAgent('true', { yolo: { byDefault: 'always' } });
  assert.match((await approving.run('--yolo')).stderr, /Mine approves its own steps even without --yolo/);
});

test("a file can be named after the folder and its path's hash", async () => {
  const me = userWithAgent('ls ~/trust', { files: { 'trust/wd_{cwdSlug}_{cwdHash}': '' } });
  const hash = createHash('sha256').update(me.project).digest('hex').slice(0, 12);
  assert.equal(assertRan(await me.run()), `wd_project_${hash}\n`);
});
