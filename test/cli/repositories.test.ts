import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { readHost } from '../../packages/core/src/host/host.js';
import { prepareSave } from '../../packages/core/src/settings/save-settings.js';
import { assertRan, GIT_INIT, openMachine, read, write } from '../support/machine.js';

const { user } = await openMachine();

/** A repository with a second work tree, and a project whose .git file claims to be that work tree. */
async function withWorkTrees(files) {
  const me = user(files);
  await me.host(`${GIT_INIT}; git worktree add -q ../deep/second; cp -r ../deep/second ../forged`);
  const allowsIn = async (folder) => {
    const result = await me.sbx(['run', '--dry-run', '--json', '--', 'true'], { cwd: join(me.home, folder) });
    return JSON.parse(assertRan(result)).policy.network.allow.map(({ rule }) => rule);
  };
  return { me, allowsIn };
}

for (const [name, text] of [
  ['config.yaml', '# mine\nrepositories:\n  ~/project:\n    allow: [a.test] # why\n'],
  ['config.json', '// mine\r\n{ "repositories": { "~/project": { "allow": ["a.test"] } } } // why\r\n'],
]) {
  test(`settings saved for a repository in ${name} hold in its work trees alone, and comments stay`, async () => {
    const { me, allowsIn } = await withWorkTrees({});
    write(me.home, { [`.config/sbx/${name}`]: text });
    const host = readHost({ cwd: me.project, environment: me.env });
    const file = prepareSave(
      { allow: ['a.test', 'b.test'], home: 'tmp' },
      host,
      join(me.home, 'deep/second'),
    )();
    prepareSave({ allow: ['c.test'] }, host, join(me.home, 'forged'))();
    assert.match(read(file), /mine[^]*why/);
    assert.deepEqual(await allowsIn('project'), ['a.test', 'b.test']);
    assert.deepEqual(await allowsIn('forged'), ['c.test']);
  });
}

test('trust and its end hold for every work tree, and not for a project that claims to be one', async () => {
  const { me, allowsIn } = await withWorkTrees({ '.sbxrc.yaml': 'allow: [a.test]\n' });
  assertRan(await me.sbx(['trust', '--yes']));
  assert.deepEqual([await allowsIn('deep/second'), await allowsIn('forged')], [['a.test'], []]);
  assertRan(await me.sbx(['trust', '--revoke'], { cwd: join(me.home, 'deep/second') }));
  assert.deepEqual(await allowsIn('project'), []);
});

test('trust does not carry over to a work tree where a relative path means another folder', async () => {
  const { me, allowsIn } = await withWorkTrees({ '.sbxrc.yaml': 'allow: [a.test]\nro: [../data]\n' });
  await me.host('mkdir ../data ../deep/data');
  assertRan(await me.sbx(['trust', '--yes']));
  assert.deepEqual([await allowsIn('project'), await allowsIn('deep/second')], [['a.test'], []]);
});
