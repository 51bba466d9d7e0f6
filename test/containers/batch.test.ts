import assert from 'node:assert/strict';
import { test } from 'node:test';
import { PRESET, readRows } from '../support/batch.ts';
import { baseImage, createContainerBed, needsBed } from '../support/container-bed.ts';
import { assertRan, GIT_INIT, write } from '../support/machine.ts';
import { newUser, TIME_LIMIT } from './users.ts';

test('a task runs in a container, and ends as a branch', { ...TIME_LIMIT, ...needsBed() }, async (t) => {
  const bed = await createContainerBed({ engines: ['docker'] });
  t.after(() => bed.close());
  const user = newUser(bed, [], { file: 'one\n' }, { OPENAI_API_KEY: 'fake-key' });
  const tasks = [{ name: 'edit', prompt: 'cat /usr/share/sbx-test-root > file', check: 'grep root file' }];
  write(user.home, {
    '.config/sbx/presets/scripted.yaml': PRESET,
    'tasks.json': JSON.stringify({ preset: 'scripted', backend: 'docker', image: baseImage, tasks }),
  });
  bed.give(user.home);
  await user.host(GIT_INIT);
  const [{ state }] = readRows(assertRan(await user.sbx(['batch', '../tasks.json', '--json'])));
  assert.equal(state, 'passed');
  assert.equal(await user.host('git show sbx/edit:file; cat file'), 'the test root\none\n');
});
