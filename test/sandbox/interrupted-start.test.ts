// bubblewrap's --die-with-parent has gaps at the start. The soak meets them by chance, and these tests every time.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { captureForbidden, checkout, eventually, isRunning, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
let runs = 0;

/** Starts a long command on a bubblewrap that has one of the faults of bwrap-interrupted.c. */
async function startWith(fault, wrapper = []) {
  const folder = join(lab.root, `${fault}-${++runs}`);
  write(folder, { bwrap: `#!/bin/sh\nLD_PRELOAD=${folder}/fault.so exec /usr/bin/bwrap "$@"\n` });
  const source = join(checkout, 'test/support/bwrap-interrupted.c');
  await user().host(`gcc -shared -fPIC -DFAULT=${fault} -o ${folder}/fault.so ${source}`);
  const marker = `${process.pid}.${runs}41`;
  const me = user({}, { SBX_BWRAP: join(folder, 'bwrap') }, wrapper);
  const running = me.start(['run', '--', 'sh', '-c', `echo up; exec sleep ${marker}`]);
  return Object.assign(running, { marker });
}

async function assertNothingLeft({ child, marker, ended }) {
  await eventually(() => child.stdout.closed && !isRunning(marker), 'the end of every process');
  return ended;
}

for (const [network, wrapper] of [
  ['with capture', []],
  ['without capture', captureForbidden()],
]) {
  for (const fault of ['KILL_SBX_BEFORE', 'KILL_SBX_AFTER']) {
    test(`nothing survives sbx as bubblewrap forks: ${fault}, ${network}`, needs('gcc'), async () => {
      const { status, signal, stdout } = await assertNothingLeft(await startWith(fault, wrapper));
      // A wrapper turns the signal into a status.
      assert.ok(signal === 'SIGKILL' || status === 137);
      assert.equal(stdout, '');
    });
  }

  test(`a bubblewrap that is killed as it forks fails the start, ${network}`, needs('gcc'), async () => {
    const { status, stdout, stderr } = await assertNothingLeft(await startWith('KILL_BUBBLEWRAP', wrapper));
    assert.deepEqual({ status, stdout }, { status: 125, stdout: '' });
    assert.match(stderr, /the sandbox did not start[^]*may have been killed/);
  });
}

test('the command starts only once it cannot outlive sbx', needs('gcc'), async () => {
  const running = await startWith('STARVE_INIT');
  await eventually(() => running.stdout === 'up\n');
  running.child.kill('SIGKILL');
  await assertNothingLeft(running);
});
