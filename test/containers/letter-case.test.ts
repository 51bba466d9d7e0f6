import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createContainerBed, needsBed } from '../support/container-bed.ts';
import { assertRan, GIT_INIT } from '../support/machine.ts';
import { needsShares } from '../support/shares.ts';
import { backendFlags, newUser, TIME_LIMIT } from './users.ts';

const options = { ...TIME_LIMIT, ...needsBed(), ...needsShares() };

test('a container works on a copy of a project on a share that ignores case', options, async (t) => {
  const bed = await createContainerBed({ engines: ['podman'] });
  t.after(() => bed.close());
  const user = newUser(bed, backendFlags(bed, 'podman'));
  // The mounts and their servers end with the bed.
  const mount = `mkdir disk; truncate -s 32M image; mkntfs -FfQq image
    lowntfs-3g -o "ignore_case,uid=$(stat -c %u "$0"),gid=$(stat -c %g "$0")" image disk; bindfs "$PWD/disk" "$0"`;
  assertRan(await bed.run(['sh', '-ec', mount, user.project], { root: true, cwd: bed.root }));
  await user.host(
    `echo one > a.txt; ${GIT_INIT}; echo canary > .env; git remote add o https://me:canary@git.test/a`,
  );
  const reads = 'cat .ENV .git/CONFIG a.txt';
  assert.match(await user.host(reads), /^canary[^]*me:canary/, 'outside');

  const run = await user.inside(`${reads}; echo x > .git/HOOKS/x; echo x > .GIT/hooks/x; echo two > a.txt`);
  assert.equal(assertRan(run), 'one\n', 'inside');
  assert.match(run.stderr, /ignores case/);
  assertRan(await user.sbx(['apply']));
  assert.equal(await user.host('test ! -e .git/hooks/x; cat a.txt'), 'two\n', 'after apply');
});
