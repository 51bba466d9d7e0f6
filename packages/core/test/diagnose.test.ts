import assert from 'node:assert/strict';
import { test } from 'node:test';
import { causeOf } from '../src/backends/bwrap/diagnose.js';
import { seccompFilter } from '../src/backends/bwrap/seccomp.js';

const STOCK = { bubblewrap: '/usr/bin/bwrap', hasProfiledBubblewrap: true };
const CASES = [
  ['loopback: Failed RTM_NEWADDR: Operation not permitted', {}, /bwrap-userns-restrict[^]*sysctl/],
  ['setting up uid map: Permission denied', { appArmorRestricts: true }, /bwrap-userns-restrict/],
  [
    'No permissions to create new namespace',
    { namespacesOff: 'kernel.unprivileged_userns_clone=1' },
    /sysctl kernel\.unprivileged_userns_clone=1/,
  ],
  ['Creating new namespace failed: Operation not permitted', { inContainer: true }, /seccomp=unconfined/],
  ['Creating new namespace failed: Operation not permitted', { inSbx: true }, /do not nest/],
  ['Unknown option --seccomp', {}, /too old; sbx needs 0\.4 /],
  ['Creating new namespace failed: Permission denied', {}, /^(?![^]*max_user_namespaces)[^]*AppArmor/],
  ['No permissions to create a new namespace', {}, /^(?![^]*max_user_namespaces)[^]*AppArmor/],
  ['Creating new namespace failed: nesting depth exceeded (ENOSPC)', {}, /max_user_namespaces/],
  ["Can't find source path /gone", { inContainer: true }, /Check the paths/],
  ['Creating new namespace failed: Permission denied', { hasAppArmor: true }, /apparmor_parser/],
  ['No permissions to create a new namespace', { inPod: true }, /^(?![^]*sysctl)[^]*RuntimeDefault/],
  [
    "Can't mount proc on /newroot/proc",
    { inPod: true, inContainer: true },
    /hostUsers: false[^]*procMount: Unmasked/,
  ],
  ['setting up uid map: Permission denied', { inPod: true, appArmorRestricts: true }, /appArmorProfile/],
  [
    "reassociate to namespace 'ns/user' failed",
    { inPod: true, underGvisor: true },
    /gVisor[^]*runtimeClassName/,
  ],
];

test('each failure of bubblewrap gets its own fix', () => {
  for (const [output, facts, fix] of CASES) {
    assert.match(causeOf(`bwrap: ${output}`, { ...STOCK, ...facts }), fix);
  }
});

test("AppArmor's advice is one line, with only the steps that this machine lacks", () => {
  const advice = (facts) => causeOf('bwrap: setting up uid map: Permission denied', { ...STOCK, ...facts });
  const commands = (facts) =>
    advice(facts)
      .split('\n')
      .filter((line) => line.includes('sudo'));
  const load = 'sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict';
  const link = 'sudo ln -s /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/';
  assert.deepEqual(commands({}), [`  sudo apt-get install -y apparmor-profiles && ${link} && ${load}`]);
  assert.deepEqual(commands({ hasProfileFile: true }), [`  ${load}`]);
  const own = { bubblewrap: '/home/me/bin/bwrap', hasProfiledBubblewrap: false, hasProfileFile: true };
  assert.match(advice(own), /only the system's bubblewrap, and sbx is using .\/home\/me\/bin\/bwrap/);
  assert.deepEqual(commands(own), [
    `  sudo apt-get install -y bubblewrap && ${load} && export SBX_BWRAP=/usr/bin/bwrap`,
  ]);
});

test('a processor with no system call filter is refused', () => {
  assert.equal(seccompFilter('arm64').length % 8, 0);
  assert.throws(() => seccompFilter('riscv64'), /no system call filter for riscv64/);
});
