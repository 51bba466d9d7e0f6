import assert from 'node:assert/strict';
import { test } from 'node:test';
import { backendFlags, newUser, TIME_LIMIT } from '../containers/users.ts';
import { createContainerBed, needsBed } from '../support/container-bed.ts';
import { assertRan, GIT_INIT } from '../support/machine.ts';

test('a container works on a copy and a private git folder', { ...TIME_LIMIT, ...needsBed() }, async (t) => {
  const bed = await createContainerBed({ engines: ['podman'] });
  t.after(() => bed.close());
  const user = newUser(bed, backendFlags(bed, 'podman'), { 'app/old': 'old\n' });
  await user.host(`${GIT_INIT}; echo KEY=1 > app/.env`);
  // The image has no git, so the branch is written by hand.
  const script = `cat app/.env; rm app/old; echo new > app/new; echo planted >> .git/config
    grep main .git/packed-refs | cut -d' ' -f1 > .git/refs/heads/topic`;
  const run = await user.inside(script, ['--review', '--git', 'commit']);
  assert.equal(assertRan(run), '');
  assert.match(run.stderr, /in a copy[^]*1 new, 1 deleted, commits on topic/);
  const state = "cat app/* app/.env; git branch --format='%(refname:short)'";
  assert.equal(await user.host(state), 'old\nKEY=1\nmain\n');
  assertRan(await user.sbx(['apply']));
  assert.equal(await user.host(state), 'new\nKEY=1\nmain\ntopic\n');
});
