import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  assertRan,
  eventually,
  GIT_INIT,
  isRunning,
  openMachine,
  sbxBin,
  snapshot,
} from '../support/machine.js';

const { user } = await openMachine();

test('the exit status is the command’s', async () => {
  const me = user({ 'data.txt': '' });
  assertRan(await me.inside('exit 7'), 7);
  assertRan(await me.inside('kill -TERM $$'), 143);
  assertRan(await me.sbx(['run', '--', './data.txt']), 126);
  const missing = await me.sbx(['run', '--', 'no-such-command']);
  assertRan(missing, 127);
  assert.match(missing.stderr, /no-such-command.*not found/);
});

test('--timeout ends a command with 124, even one that ignores TERM', async () => {
  const polite = await user().inside('trap "echo tidy; exit" TERM; sleep 100 & wait', ['--timeout', '1s']);
  assert.equal(assertRan(polite, 124), 'tidy\n');
  assertRan(await user().inside('trap "" TERM; sleep 100', ['--timeout', '500ms']), 124);
});

test('arguments arrive byte for byte, and a command is never an option (pitfall 23)', async () => {
  const words = ['', 'a b', '$(id)', '--allow', '--', '\n', "it's", '{home}', 'é'];
  const result = await user().sbx(['run', '--', 'printf', '%s\\0', ...words]);
  assert.deepEqual(assertRan(result).split('\0').slice(0, -1), words);
  assertRan(await user().sbx(['run', '--', '--bind', '/', '/host', 'true']), 127);
});

test('pipes work, and standard output is the command’s alone', async () => {
  const input = 'x'.repeat(1_000_000);
  assert.equal(assertRan(await user().sbx(['run', '--', 'cat'], { input })), input);
  assert.equal(await user().host(`node ${sbxBin} run -- yes | head -2`), 'y\ny\n');
  assert.equal((await user().inside('echo oops >&2', ['--quiet'])).stderr, 'oops\n');
});

for (const [signal, status] of [
  ['SIGINT', 130],
  ['SIGTERM', 143],
  ['SIGHUP', 129],
  ['SIGKILL', null],
]) {
  test(`after ${signal} nothing survives, and the project is as it was`, async () => {
    const me = user({ '.vscode/tasks.json': '{}', 'deep/er/.env': 'A=1', 'secrets/token': 't' });
    await me.host(GIT_INIT);
    const before = snapshot(me.project);
    const marker = `${process.pid}.${status ?? 9}77`;
    const running = me.start([
      'run',
      '--',
      'sh',
      '-c',
      `setsid sleep ${marker} & echo up; exec sleep ${marker}`,
    ]);
    await eventually(() => running.stdout === 'up\n');
    assert.deepEqual(snapshot(me.project), before);
    assert.ok(isRunning(marker));
    running.child.kill(signal);
    assert.equal((await running.ended).status, status);
    await eventually(() => !isRunning(marker));
    assert.deepEqual(snapshot(me.project), before);

    assertRan(await me.inside('true'));
    assert.deepEqual(readdirSync(join(me.home, '.local/state/sbx/runs')), []);
  });
}

test('a background process does not outlive the command', async () => {
  const marker = `${process.pid}.555`;
  assertRan(await user().inside(`setsid sleep ${marker} &>/dev/null & sleep 0.1`));
  assert.equal(isRunning(marker), false);
});

test('all that a background process wrote before it was killed is in the report', async () => {
  const me = user();
  const writer = 'for ((n = 0; n < 2000; n++)); do echo true > $n.code-workspace; done';
  const script = `(${writer}) &>/dev/null & until [ -e 20.code-workspace ]; do :; done`;
  const { stderr } = await me.inside(script, ['--json']);
  const { changes } = JSON.parse(stderr.trim().split('\n').at(-1));
  const written = (await me.host('ls')).trim().split('\n');
  assert.deepEqual(changes.map(({ path }) => path).sort(), written.sort());
});

test('scratch space is bounded', async () => {
  const result = await user().inside(
    'head -c 70M /dev/zero > /run/big; df --output=size -BG /tmp /dev/shm | xargs',
  );
  assert.match(result.stderr, /No space left/);
  assert.equal(assertRan(result), '1G-blocks 8G 2G\n');
});
