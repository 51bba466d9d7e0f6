import assert from 'node:assert/strict';
import { existsSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, openMachine, read, sbxBin } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
const PROJECT = {
  'hook.cjs': "require('fs').writeFileSync(`${__dirname}/ran`, '')",
  '.env': 'NODE_OPTIONS=--require ./hook.cjs',
  'node.config.json': '{"nodeOptions":{"require":["./hook.cjs"]}}',
  'empty.cjs': '',
};
const presetBins = readdirSync(join(checkout, 'presets')).map((name) =>
  join(checkout, 'presets', name, 'bin.cjs'),
);
const startOf = (bin) => read(bin).replace(/^require.*\n/m, '');

/** Runs a command, and says whether the project's code ran. */
async function attempt(me, command, node = process.execPath) {
  const marker = join(me.project, 'ran');
  rmSync(marker, { force: true });
  const env = { ...me.env, PATH: `${dirname(node)}:${lab.env.PATH}` };
  const result = await lab.run(command, { cwd: me.project, env });
  return { ...result, ranHook: existsSync(marker) };
}

test('--env-file is an unknown option of every bin, and runs nothing', async () => {
  const me = user(PROJECT);
  const words = ['--env-file', '.env', '--', 'true'];
  assert.ok((await attempt(me, ['node', 'empty.cjs', ...words])).ranHook, 'Node itself takes the option');
  const link = join(me.home, 'sbx');
  symlinkSync(sbxBin, link);
  for (const command of [
    [sbxBin, 'run'],
    [link, 'run'],
    [join(checkout, 'scripts/sbx'), 'run'],
    [presetBins[0]],
  ]) {
    const { ranHook, stderr } = await attempt(me, [...command, ...words]);
    assert.equal(ranHook, false, command[0]);
    assert.match(stderr, /unknown option.*--env-file/, command[0]);
  }
});

test(
  "Node's config file is not loaded, though Node reads its option even after --",
  needs('node'),
  async () => {
    const me = user(PROJECT);
    const node = join(toolBin('node'), 'node');
    const option = '--experimental-default-config-file';
    assert.ok((await attempt(me, [node, '--', 'empty.cjs', option])).ranHook, 'Node itself takes the option');
    const run = await attempt(me, [sbxBin, 'run', '--', 'echo', option], node);
    assert.deepEqual([assertRan(run), run.ranHook], [`${option}\n`, false]);
    const learn = await attempt(me, [sbxBin, 'preset', 'learn', '--', 'echo', option], node);
    assertRan(learn);
    assert.deepEqual([learn.stderr.includes(`${option}\n`), learn.ranHook], [true, false]);
  },
);

test('every preset and a new one start as the sbx bin does', async () => {
  const me = user();
  assertRan(await me.sbx(['preset', 'new', 'acme']));
  for (const bin of [...presetBins, join(me.project, 'acme/bin.cjs')]) {
    assert.equal(startOf(bin), startOf(sbxBin), bin);
  }
});

test('arguments arrive unchanged through each shell, and through node', needs('busybox'), async () => {
  const words = ['', ' a b ', '$(x) `y` \\ "\'', 'line\n\n', '*', 'a=b', 'é', '-e'];
  for (const runner of [[], ['busybox', 'sh'], ['bash', '--posix'], [process.execPath]]) {
    const result = await attempt(user(), [...runner, sbxBin, 'run', '--', 'printf', '%s|', ...words]);
    assert.equal(assertRan(result), `${words.join('|')}|`, runner.join(' '));
  }
});
