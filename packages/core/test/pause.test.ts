import assert from 'node:assert/strict';
import { test } from 'node:test';
import { sharePause } from '../src/model/shared-pause.js';

test('a sandbox continues when the last of those who paused it resumes', async () => {
  const events = [];
  const sandbox = sharePause(async () => {
    events.push('stop');
    return { isHeld: async () => true, resume: async () => void events.push('continue') };
  });
  const [first, second] = await Promise.all([sandbox.pause(), sandbox.pause()]);
  await first.resume();
  await first.resume();
  assert.deepEqual([events, sandbox.isPaused()], [['stop'], true], 'one holder is left');
  const resuming = second.resume();
  assert.equal(sandbox.isPaused(), true, 'while the processes are being continued');
  const third = await sandbox.pause();
  await resuming;
  await third.resume();
  assert.deepEqual(
    [events, sandbox.isPaused()],
    [['stop', 'continue', 'stop', 'continue'], false],
    'at the end',
  );
});

test('a pause that fails leaves the sandbox running, and can be tried again', async () => {
  let attempts = 0;
  const sandbox = sharePause(() => Promise.reject(new Error(`attempt ${++attempts}`)));
  await assert.rejects(sandbox.pause(), /attempt 1/);
  assert.equal(sandbox.isPaused(), false);
  await assert.rejects(sandbox.pause(), /attempt 2/);
});
