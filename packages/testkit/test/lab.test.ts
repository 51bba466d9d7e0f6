import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { needs } from '../../../test/support/tools.js';
import { createLab } from '../src/index.js';

const lab = await createLab();
after(() => lab.close());

const sh = async (script: string, options = {}) => (await lab.run(['sh', '-c', script], options)).stdout;
const nestedDaemon = ['sh', '-c', 'setsid unshare -Urnm sleep 60 >/dev/null 2>&1 & echo $!'];

function isRunning(pid: number): boolean {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

test('commands run as an ordinary user without capabilities', async () => {
  const output = await sh(
    'id -un; getent passwd "$(id -u)" | cut -d: -f6; pwd -P; grep CapEff /proc/self/status',
  );
  assert.equal(output, `tester\n${lab.home}\n${lab.project}\nCapEff:\t0000000000000000\n`);
  assert.equal(await sh('id -u; pwd -P', { root: true, cwd: lab.home }), `0\n${lab.home}\n`);
});

test("the test's files belong to the lab's user", async () => {
  writeFileSync(join(lab.project, 'note'), 'one\n', { mode: 0o600 });
  assert.equal(await sh('cat >>note; stat -c %U note; cat note', { input: 'two\n' }), 'tester\none\ntwo\n');
});

test("the environment is the lab's, with the given changes", async () => {
  const { stdout } = await lab.run(['env'], { env: { EXTRA: '1', TERM: undefined } });
  const { TERM: _removed, ...rest } = lab.env;
  const lines = stdout.trim().split('\n');
  assert.deepEqual(Object.fromEntries(lines.map((line) => line.split('='))), { ...rest, EXTRA: '1' });
});

test('statuses, signals and timeouts are reported', async () => {
  assert.equal((await lab.run(['sh', '-c', 'exit 7'])).status, 7);
  assert.equal((await lab.run(['no-such-command'])).status, 127);
  assert.equal((await lab.run(['sleep', '60'], { timeout: 50 })).signal, 'SIGKILL');
});

test("a spawned command's pid is its own", async () => {
  const child = lab.spawn(['sh', '-c', 'echo $$; exec sleep 60']);
  assert.equal(Number(String(await once(child.stdout!, 'data'))), child.pid);
  child.kill('SIGTERM');
  assert.deepEqual(await once(child, 'exit'), [null, 'SIGTERM']);
});

test('a sandbox can nest inside', needs('bwrap'), async () => {
  const sandbox = 'bwrap --unshare-all --share-net --uid 1000 --ro-bind / / --proc /proc --dev /dev';
  assert.equal(await sh(`unshare -Urn ${sandbox} sh -c 'echo $$'`), '2\n');
});

test('a terminal types, presses keys and resizes', needs('tmux'), async () => {
  const terminal = await lab.terminal({ env: { GREETING: 'hello' } });
  terminal.type('echo $GREETING $(stty size); sleep 60;');
  await terminal.waitFor(/^hello 40 120$/m);
  terminal.press('C-c');
  await terminal.waitFor(/\$$/);
  terminal.resize(90, 20);
  terminal.type('stty size');
  await terminal.waitFor(/^20 90$/m);
  await assert.rejects(terminal.waitFor(/absent/, { timeout: 0 }), /The screen:\n.*20 90/s);
});

test("closing ends that lab's processes and no other's", async () => {
  const other = await createLab();
  const ours = Number((await lab.run(nestedDaemon)).stdout);
  const theirs = Number((await other.run(nestedDaemon)).stdout);
  await other.close();
  assert.deepEqual([isRunning(ours), isRunning(theirs), existsSync(other.root)], [true, false, false]);
  await assert.rejects(other.run(['true']), /The lab is closed/);
});

test('nothing survives the death of the test process', async () => {
  const program = `
    const { createLab } = await import(${JSON.stringify(new URL('../src/index.ts', import.meta.url))});
    const lab = await createLab();
    console.log(JSON.stringify([lab.root, Number((await lab.run(${JSON.stringify(nestedDaemon)})).stdout)]));`;
  const child = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', program]);
  const [root, daemon] = JSON.parse(String(await once(child.stdout, 'data'))) as [string, number];
  assert.ok(isRunning(daemon));
  child.kill('SIGKILL');
  for (let tries = 0; existsSync(root) && tries < 200; tries++) await sleep(25);
  assert.deepEqual([isRunning(daemon), existsSync(root)], [false, false]);
});
