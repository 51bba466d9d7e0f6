import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, write } from '../support/machine.js';

const { user } = await openMachine();
const PADDING = '\n'.repeat(9_000_000);

test('a file that is too large to check stops the start, and is not taken for missing', async () => {
  for (const [path, content, limit] of [
    ['.npmrc', '_authToken=canary\n', '8 MiB'],
    ['.git/config', '[remote "a"]\nurl = https://me:canary@example.com\n', '8 MiB'],
    ['package.json', '{"sbx": {"hide": ["private.txt"]}}', '1 MB'],
  ]) {
    const me = user({ a: '' });
    await me.host(GIT_INIT);
    write(me.project, { [path]: content, ...(path === 'package.json' && { 'private.txt': 'canary' }) });
    const look = 'cat .npmrc .git/config private.txt 2>/dev/null | grep -c canary; true';
    assert.equal(assertRan(await me.inside(look)), '0\n', path);
    write(me.project, { [path]: content + PADDING });
    const result = await me.inside(look);
    assertRan(result, 125);
    assert.ok(result.stderr.includes(`${path}" is over the limit of ${limit}`), result.stderr);
  }
});

test('a config folder that cannot be listed stops the start, and /dev/null is an empty file', async () => {
  const me = user({ 'private.txt': 'canary' });
  write(me.home, { '.config/sbx/config.yaml': 'hide: [private.txt]\n' });
  const env = { GIT_CONFIG_GLOBAL: '/dev/null' };
  assert.equal(assertRan(await me.inside('cat private.txt; echo ran', [], { env })), 'ran\n');
  await me.host('chmod 300 ~/.config/sbx');
  const result = await me.inside('cat private.txt');
  await me.host('chmod 700 ~/.config/sbx');
  assertRan(result, 125);
  assert.match(result.stderr, /\.config\/sbx" cannot be read \(permission denied\)/);
});
