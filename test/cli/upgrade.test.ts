import assert from 'node:assert/strict';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, GIT_INIT, openMachine } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');

test('a run goes on to its end after its install is removed', async () => {
  const me = user({ a: '1' });
  await me.host(`${GIT_INIT}; git config user.name Tester; git config user.email tester@example.com`);
  const install = join(me.root, 'install');
  for (const part of ['bin', 'dist']) {
    cpSync(join(checkout, 'packages/cli', part), join(install, part), { recursive: true });
  }
  const script =
    'sleep 0.5; echo ready; read -r _; curl -s https://docs.test/x; echo 2 > a; git commit -qam second';
  const flags = ['--git', 'commit', '--allow', 'GET docs.test/*'];
  const child = lab.spawn([join(install, 'bin/sbx.cjs'), 'run', ...flags, '--', 'sh', '-c', script], {
    cwd: me.project,
    env: { ...me.env, SSL_CERT_FILE: lab.caFile },
    stdio: 'pipe',
  });
  const result = { stdout: '', stderr: '', status: undefined };
  child.stderr.on('data', (text) => (result.stderr += text));
  child.stdout.on('data', (text) => (result.stdout += text));
  child.stdout.once('data', () => {
    rmSync(install, { recursive: true });
    child.stdin.end('\n');
  });
  result.status = await new Promise((resolve) => child.on('close', resolve));
  assert.equal(assertRan(result), 'ready\nhello from docs.test');
  assert.equal(await me.host('git log -1 --format=%s'), 'second\n');
});
