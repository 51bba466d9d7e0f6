import assert from 'node:assert/strict';
import { test } from 'node:test';
import { diagnose } from '../src/backends/bwrap/diagnose.js';
import { seccompFilter } from '../src/backends/bwrap/seccomp.js';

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
];

test('each failure of bubblewrap gets its own fix', () => {
  for (const [output, facts, fix] of CASES) assert.match(diagnose(`bwrap: ${output}`, facts).message, fix);
});

test('a processor with no system call filter is refused', () => {
  assert.equal(seccompFilter('arm64').length % 8, 0);
  assert.throws(() => seccompFilter('riscv64'), /no system call filter for riscv64/);
});
