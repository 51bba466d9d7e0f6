import assert from 'node:assert/strict';
import { test } from 'node:test';
import { findWritablePath } from '../src/host/credential-command.js';
import { renewCredential } from '../src/model/renewing-credential.js';

test('a credential is fetched once when due, and a flood of rejections fetches it once more', async (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: 1 });
  let fetches = 0;
  const fetchNext = async () => ({ value: `v${++fetches}`, renewAt: Date.now() + 60_000 });
  const renewal = renewCredential({ value: 'v0', renewAt: 1000 }, fetchNext, assert.ifError);
  assert.equal(await renewal.current(), 'v0');
  t.mock.timers.tick(1000);
  assert.deepEqual(await Promise.all([renewal.current(), renewal.current()]), ['v1', 'v1']);
  await renewal.rejected('v0');
  assert.equal(await renewal.current(), 'v1');
  for (let round = 0; round < 5; round++) await renewal.rejected(await renewal.current());
  assert.equal(await renewal.current(), 'v2');
});

test('a failed renewal keeps the last value, is reported once, and is tried again', async (t) => {
  t.mock.timers.enable({ apis: ['Date'], now: 1 });
  const failures: string[] = [];
  let fetches = 0;
  const fetchNext = async () => {
    if (++fetches < 3) throw new Error('signed out');
    return { value: 'new', renewAt: Infinity };
  };
  const renewal = renewCredential({ value: 'old', renewAt: 0 }, fetchNext, ({ message }) =>
    failures.push(message),
  );
  for (const expected of ['old', 'old', 'new']) {
    assert.equal(await renewal.current(), expected);
    t.mock.timers.tick(10_000);
  }
  assert.deepEqual(failures, ['signed out']);
});

test('a command that names a file in the project is recognised', () => {
  const place = {
    home: '/home/nobody',
    environment: {},
    writable: ['/home/nobody/my app', '/home/nobody/shop'],
  };
  for (const command of [
    '~/shop/key.sh',
    'sh shop/key.sh',
    'sh "$HOME/my app/key.sh"',
    ['/home/nobody/my app/key'],
  ]) {
    assert.ok(findWritablePath(command, place), String(command));
  }
  assert.equal(findWritablePath('~/bin/key --for https://example.com/shop', place), undefined);
});
