// The last release starts a sandbox, and this one's commands talk to it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';
import { binOf, needsRelease, release } from '../support/release.js';

const { lab, user } = await openMachine();

test('hosts are still allowed, and what it cannot do is said', needsRelease(), async () => {
  const me = user();
  const line = [process.execPath, binOf(release), 'run', '--', 'sh', '-c', 'echo ready; read _'];
  const child = lab.spawn(line, { cwd: me.project, env: me.env, stdio: 'pipe' });
  await once(child.stdout, 'data');
  assertRan(await me.sbx(['allow', 'later.test']));
  assert.match(assertRan(await me.sbx(['why', 'later.test'])), /allowed/);
  for (const args of [
    ['allow', '--publish', '3000'],
    ['exec', 'true'],
  ]) {
    assert.match((await me.sbx(args)).stderr, /started by an older sbx/);
  }
  child.stdin.end();
  await once(child, 'close');
});
