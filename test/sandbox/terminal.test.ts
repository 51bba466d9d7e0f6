import assert from 'node:assert/strict';
import { test } from 'node:test';
import { openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { user } = await openMachine();

test('in cooked mode only the command acts on Ctrl-C, and it sees a resize', needs('tmux'), async () => {
  const script = `trap 'echo caught $((++count))' INT; trap 'echo size $(stty size)' WINCH
    echo ready; read -r line; echo "read $line"; while [ "$count" != 2 ]; do sleep 0.05; done; exit 3`;
  const terminal = await user({ 'app.sh': script }).terminal();
  terminal.type('sbx run -- bash app.sh; echo status $?');
  await terminal.waitFor(/^ready/m);
  terminal.type('hello');
  await terminal.waitFor(/read hello/);
  terminal.resize(90, 30);
  await terminal.waitFor(/size 30 90/);
  terminal.press('C-c');
  assert.doesNotMatch(await terminal.waitFor(/caught 1/), /status \d/);
  terminal.press('C-c');
  await terminal.waitFor(/status 3/);
});

test('Ctrl-C ends a command that does not catch it', needs('tmux'), async () => {
  const terminal = await user().terminal();
  terminal.type(`sbx run -- sh -c 'echo ready; exec sleep 100'; echo status $?`);
  await terminal.waitFor(/^ready/m);
  terminal.press('C-c');
  await terminal.waitFor(/status 130/);
});

test('a command that stops only itself gives the shell back, and fg resumes it', needs('tmux'), async () => {
  const terminal = await user().terminal();
  terminal.type(`sbx run -- sh -c 'kill -STOP $$; echo resumed'`);
  await terminal.waitFor(/Stopped/);
  terminal.type('fg; echo status $?');
  await terminal.waitFor(/^resumed\nstatus 0/m);
});

test('sbx shell has job control of its own', needs('tmux'), async () => {
  const terminal = await user().terminal({ env: { SHELL: '/bin/bash' } });
  terminal.type('sbx shell; echo left $?');
  await terminal.waitFor(/home private\nbash-[\d.]+\$/);
  terminal.type(`sh -c 'echo ready; exec sleep 100'`);
  await terminal.waitFor(/^ready/m);
  terminal.press('C-z');
  await terminal.waitFor(/Stopped +sh -c/);
  terminal.type('kill -9 %1; wait; hostname');
  await terminal.waitFor(/^sbx$/m);
  terminal.type('disown -a; exit 4');
  await terminal.waitFor(/left 4/);
});
