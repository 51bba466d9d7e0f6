import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.js';

const { user } = await openMachine();
const TIME_LIMIT = { timeout: 60_000 };

const refusals = [
  [['--cpus', '2'], /--cpus needs a container, and the back end is bubblewrap/],
  [['--image', 'debian'], /--image needs a container/],
  [['--backend', 'bwrap', '--container-runtime', 'runsc'], /--container-runtime needs a container/],
  [['--backend', 'docker', '--rootfs', '/'], /--rootfs needs bubblewrap, and the back end is docker/],
  [['--backend', 'docker', '--nested'], /--nested needs bubblewrap, and the back end is docker/],
  [['--rootfs', 'missing'], /--rootfs: ".*missing" is not a folder/],
  [['--rootfs', 'root'], /overlaps a folder that the sandbox can write/],
  [['--rootfs', '/usr/share'], /has no \/bin\/sh/],
];
for (const [flags, message] of refusals) {
  test(`refuses ${flags.join(' ')}`, TIME_LIMIT, async () => {
    const result = await user({ 'root/bin/sh': '', 'root/usr/bin/env': '' }).inside('echo ran', flags);
    assert.equal(assertRan(result, 125), '');
    assert.match(result.stderr, message);
  });
}

test("a container's plan has the image in place of the host's programs", TIME_LIMIT, async () => {
  const line = ['run', 'crush', '--backend', 'podman', '--image', 'debian:12', '--dry-run', '--json'];
  const { mounts, command } = JSON.parse(assertRan(await user({ '.env': 'x' }).sbx(line)));
  assert.equal(command[0], 'crush');
  assert.equal(mounts.find(({ path }) => path === '/').from, 'debian:12');
  assert.ok(mounts.some(({ kind, path }) => kind === 'hidden-file' && path.endsWith('/.env')));
  assert.ok(!mounts.some(({ role, path }) => role === 'toolchain' || path === '/usr'));
});

test("a link in a root folder never brings in the host's files", TIME_LIMIT, async () => {
  const me = user();
  const root = write(join(me.root, 'root'), { 'bin/sh': '', 'usr/bin/env': '', 'etc/services': '' });
  await me.host(`ln -s /etc/ssl ${root}/etc/ssl; ln -s "$HOME" ${root}/lib`);
  const { mounts } = JSON.parse(
    assertRan(await me.inside('true', ['--rootfs', root, '--dry-run', '--json'])),
  );
  const shown = mounts.filter(({ role, kind }) => role === 'system' && kind !== 'link');
  assert.deepEqual(
    shown.map(({ from }) => from).sort(),
    ['bin', 'etc/services', 'usr'].map((path) => join(root, path)),
  );
});
