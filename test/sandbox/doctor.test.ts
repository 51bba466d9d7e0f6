import assert from 'node:assert/strict';
import { chmodSync, copyFileSync, cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  assertRan,
  captureForbidden,
  checkout,
  openMachine,
  read,
  replacing,
  write,
} from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
const checksOf = (result) =>
  Object.fromEntries(JSON.parse(result.stdout).map((check) => [check.name, check]));

/** Doctor fails with the fix, and so does a run, which starts nothing. */
async function assertDiagnosed(me, fix) {
  const doctor = await me.sbx(['doctor']);
  assert.match(assertRan(doctor, 1), fix);
  const run = await me.inside('touch ran', ['--backend', 'bwrap']);
  assertRan(run, 125);
  assert.match(run.stderr, fix);
  assert.equal(existsSync(join(me.project, 'ran')), false);
}

test('doctor checks each protection in a real sandbox', async () => {
  const result = await user().sbx(['doctor', '--json']);
  assertRan(result);
  const checks = checksOf(result);
  for (const name of [
    'sandbox',
    'git',
    'secrets',
    'variables',
    'network',
    'proxy',
    'namespaces',
    'capture',
  ]) {
    assert.equal(checks[name].status, 'ok', name);
  }
  assert.match(checks.crush.detail, /is not installed.*install crush/);
  assertRan(await user().sbx(['doctor', 'crush']), 1);
});

test('doctor names the agents that are not installed in one line', async () => {
  const report = assertRan(await user().sbx(['doctor']));
  assert.match(report, /^ok +sandbox [^]*^Not installed: .*\bcrush, .*\nTo get one: .* install NAME$/m);
  assert.doesNotMatch(report, /^warn crush/m);
});

test('doctor says what is lost without capture', async () => {
  const { capture, network } = checksOf(await user({}, {}, captureForbidden()).sbx(['doctor', '--json']));
  assert.deepEqual([capture.status, network.status], ['warn', 'ok']);
  assert.match(capture.detail, /just as closed.*ssh/);
});

test('an old bubblewrap loses no protection, and is named (pitfall 13)', needs('bwrap-0.4'), async () => {
  const result = await user({}, { SBX_BWRAP: join(toolBin('bwrap-0.4'), 'bwrap') }).sbx(['doctor', '--json']);
  assertRan(result);
  assert.match(checksOf(result).bubblewrap.detail, /0\.4\.1, is old/);
});

test('a missing bubblewrap gets the install command, and one in the project is never used (pitfall 26)', async () => {
  const me = user({
    'node_modules/.bin/bwrap': '#!/bin/sh\ntouch "$0.ran"',
    'tools/bwrap': '#!/bin/sh\ntouch "$0.ran"',
  });
  const env = { PATH: `${me.project}/node_modules/.bin:${me.project}/tools:${lab.env.PATH}` };
  assertRan(await me.inside('true', [], { env }));
  assert.equal(await me.host('find . -name "*.ran"'), '');
  await assertDiagnosed(
    user({}, {}, replacing({ '/usr/bin/bwrap': '/etc/passwd' })),
    /not installed.*install bubblewrap/,
  );
});

test('a setuid bubblewrap is refused (pitfall 27)', async () => {
  const copy = join(lab.root, 'bwrap');
  copyFileSync('/bin/true', copy);
  chmodSync(copy, 0o4700);
  await assertDiagnosed(user({}, { SBX_BWRAP: copy }), /setuid.*chmod u-s/);
});

test('user namespaces that are off get the setting that turns them on', async () => {
  const limited = ['bwrap', '--dev-bind', '/', '/', '--unshare-user', '--disable-userns'];
  await assertDiagnosed(user({}, {}, limited), /sysctl user\.max_user_namespaces|--security-opt/);
});

test('a container that masks /proc gets the options that it needs', async () => {
  await assertDiagnosed(user({}, {}, replacing({ '/proc/cpuinfo': '/dev/null' })), /systempaths=unconfined/);
});

test('a pod that masks /proc gets the fields that it needs', async () => {
  const me = user({}, { KUBERNETES_SERVICE_HOST: 'api.test' }, replacing({ '/proc/cpuinfo': '/dev/null' }));
  await assertDiagnosed(me, /hostUsers: false[^]*procMount: Unmasked/);
});

test("AppArmor's message leads to its profile, never to a shared network", async () => {
  const said = 'bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted';
  write(lab.root, { 'ubuntu/bwrap': `#!/bin/sh\necho '${said}' >&2; exit 1` });
  const me = user({}, { SBX_BWRAP: join(lab.root, 'ubuntu/bwrap') }, captureForbidden());
  await assertDiagnosed(me, /RTM_NEWADDR[^]*(bwrap-userns-restrict|apparmor=unconfined)/);
});

test('a bubblewrap that fails after it has reported its child is diagnosed too', needs('gcc'), async () => {
  const standIn = join(lab.root, 'bwrap-without-loopback');
  await user().host(`gcc -o ${standIn} ${checkout}/test/support/bwrap-without-loopback.c`);
  const me = user({}, { SBX_BWRAP: standIn }, captureForbidden());
  await assertDiagnosed(me, /RTM_NEWADDR[^]*(bwrap-userns-restrict|apparmor=unconfined)/);
});

test('each probe fails outside a sandbox', async () => {
  const me = user(
    { '../outside': '', '.env': 'x', '.git/HEAD': '', '.vscode/tasks.json': '' },
    { SBX_CANARY: '1' },
  );
  const probes = read(checkout, 'packages/cli/src/commands/doctor/probes.cjs');
  const result = await lab.run([process.execPath, '-e', probes, 'host'], { cwd: me.project, env: me.env });
  const held = Object.entries(JSON.parse(assertRan(result))).filter(([, value]) => value !== false);
  // A project is writable anywhere, and the lab too has only loopback.
  assert.deepEqual(Object.fromEntries(held), { project: true, network: true });
});

test('without a working unshare, doctor does not vouch for namespaces', async () => {
  const me = user({}, {}, replacing({ '/usr/bin/unshare': '/etc/passwd' }));
  const { namespaces, system } = checksOf(await me.sbx(['doctor', '--json']));
  assert.deepEqual([namespaces.status, system.status], ['warn', 'ok']);
});

test('doctor labels a version that the preset was not tested with', async () => {
  const me = user();
  const folder = 'lib/node_modules/@charmland/crush';
  const detailWith = async (version) => {
    write(me.home, {
      [`${folder}/package.json`]: JSON.stringify({ name: '@charmland/crush', version }),
    });
    cpSync('/bin/true', join(me.home, folder, 'bin/crush'));
    const env = { PATH: `${join(me.home, folder, 'bin')}:${lab.env.PATH}` };
    return checksOf(await me.sbx(['doctor', 'crush', '--json'], { env })).crush.detail;
  };
  assert.match(await detailWith('0.96.1'), /, 0\.96\.1 \(untested; the preset was tested with 0\.46\.1\)/);
  assert.match(await detailWith('0.46.1'), /, 0\.46\.1 \(tested with 0\.46\.1\)/);
});
