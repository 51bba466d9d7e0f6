// Ubuntu lets only bubblewrap make a user namespace. Here unshare fails, and AppArmor itself is left to test:systems.
import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, replacing, sbxBin, write } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
await lab.serve('allowed.test');
const withoutUnshare = replacing({ '/usr/bin/unshare': '/bin/false' });
const DIRECT = "curl -s --noproxy '*' https://allowed.test";

for (const tool of [undefined, 'bwrap-0.4', 'bwrap-0.8']) {
  const env = tool ? { SBX_BWRAP: join(toolBin(tool), 'bwrap') } : {};
  test(`${tool ?? 'bubblewrap'} makes the namespaces for capture`, tool ? needs(tool) : {}, async () => {
    const script = `${DIRECT}; echo; grep CapEff /proc/self/status; ${DIRECT}:5999`;
    const result = await user({}, env, withoutUnshare).inside(script, ['--allow', 'allowed.test']);
    assert.equal(assertRan(result, 7), 'hello from allowed.test\nCapEff:\t0000000000000000\n');
    assert.match(result.stderr, /--allow allowed\.test:5999/);
    assert.doesNotMatch(result.stderr, /capture is off/);
  });
}

test('many masks, renewal, a live grant and exec work in them', async () => {
  // More than bubblewrap is given to mount, so the start shows that the helper made them.
  const masked = Array.from({ length: 1100 }, (_, index) => [`app/.env.${index}`, 'canary']);
  const me = user({ ...Object.fromEntries(masked), '../notes': 'granted' }, {}, withoutUnshare);
  const session = await me.session(['--allow', 'allowed.test']);
  assert.doesNotMatch(await session.ask('cat app/.env.*'), /canary/);
  await me.host('echo canary > new && mv new app/.env.7');
  await eventually(async () => !(await session.ask('cat app/.env.7')).includes('canary'));
  // The wrapper gives each command a user namespace of its own, so these go without it.
  const sbx = (...args) => lab.run([process.execPath, sbxBin, ...args], { cwd: me.project, env: me.env });
  assertRan(await sbx('allow', '--ro', '~/notes'));
  const output = assertRan(await sbx('exec', '--', 'sh', '-c', `cat ~/notes; ${DIRECT}`));
  assert.equal(output, 'grantedhello from allowed.test');
  assertRan(await session.end());
});

test('the process that holds them ends when sbx is killed', async () => {
  const holderFile = join(lab.root, 'holder');
  // This nsenter notes its target and waits, so that sbx is killed at the one moment when there is a holder.
  write(lab.root, { nsenter: `#!/bin/sh\necho $2 > ${holderFile}; exec /bin/cat <&3` });
  const wrapper = replacing({
    '/usr/bin/unshare': '/bin/false',
    '/usr/bin/nsenter': join(lab.root, 'nsenter'),
  });
  const running = user({}, {}, [...wrapper, '--die-with-parent']).start(['run', '--', 'true']);
  const holder = await eventually(() => existsSync(holderFile) && read(holderFile).trim());
  const isHolding = () => existsSync(`/proc/${holder}/ns/net`);
  assert.ok(isHolding());
  running.child.kill('SIGKILL');
  await eventually(() => !isHolding());
});

test('where they cannot be entered, the run goes on without capture and says why', async () => {
  const me = user({}, {}, replacing({ '/usr/bin/nsenter': '/etc/passwd' }));
  const result = await me.inside(`${DIRECT}; curl -s https://allowed.test`, ['--allow', 'allowed.test']);
  assert.equal(assertRan(result), 'hello from allowed.test');
  assert.match(result.stderr, /capture is off \(nsenter \(util-linux\) is not installed\)/);
});
