import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { setProgress, showProgressWith, withoutProgress, withProgress } from '../src/host/progress.js';
import { walkTree } from '../src/host/tree.js';

function listen(t) {
  const lines: string[] = [];
  t.mock.timers.enable({ apis: ['Date', 'setInterval'] });
  showProgressWith((line) => lines.push(line));
  return lines;
}

test('a synchronous walk shows progress after two seconds, and none before', (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'progress-'));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const name of 'abcd') writeFileSync(join(folder, name), '');
  const lines = listen(t);
  withProgress('copying', () => walkTree(folder, '', () => t.mock.timers.tick(1000)));
  assert.deepEqual(lines, ['copying: 3 files so far (2 s)']);
});

test('a wait shows progress until it ends, also when it fails', async (t) => {
  const lines = listen(t);
  const waiting = withProgress('applying', async () => {
    setProgress(1, 5);
    throw new Error('failed');
  });
  t.mock.timers.tick(2000);
  await assert.rejects(waiting, /failed/);
  t.mock.timers.tick(20_000);
  setProgress(2, 5);
  assert.deepEqual(lines, ['applying: 1 of 5 (2 s)']);
});

test('nothing is shown while a sandbox has the terminal', async (t) => {
  const lines = listen(t);
  const work = () =>
    withProgress('landing', () => {
      t.mock.timers.tick(3000);
      setProgress(1, 2);
    });
  await withoutProgress(async () => work());
  assert.deepEqual(lines, []);
  work();
  assert.deepEqual(lines, ['landing: 1 of 2 (3 s)']);
});
