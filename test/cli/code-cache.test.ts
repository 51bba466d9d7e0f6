import assert from 'node:assert/strict';
import { existsSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';

const { user } = await openMachine();

test('a run stores the compiled form of each chunk that it loaded, and replaces one that is damaged', async () => {
  const me = user();
  const folder = join(me.home, '.local/state/sbx/cache');
  const stored = () =>
    (existsSync(folder) ? readdirSync(folder) : []).filter((name) => name.startsWith('code-'));
  assertRan(await me.inside('true'));
  const plain = stored();
  assert.ok(plain.some((name) => name.endsWith('-start.cjs')));
  assertRan(await me.inside('true', ['--hide', '*.bak']));
  const later = stored()
    .filter((name) => !plain.includes(name))
    .map((name) => join(folder, name));
  assert.ok(later.length > 0);
  for (const file of later) writeFileSync(file, 'damaged');
  assert.equal(assertRan(await me.inside('echo ran', ['--hide', '*.bak'])), 'ran\n');
  for (const file of later) assert.ok(statSync(file).size > 'damaged'.length, file);
});
