import assert from 'node:assert/strict';
import { readdirSync, statfsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, replacing, snapshot, write } from '../support/machine.js';

const { lab, user } = await openMachine();
// On other file systems each file is flushed by itself, and `sync` is never run.
const flushesDisk = [0xef53, 0x58465342, 0x9123683e].includes(statfsSync(lab.root).type);
const options = { skip: !flushesDisk && process.env.CI !== 'true' && 'missing ext4, XFS or Btrfs' };
const MAKE = 'for d in a b; do mkdir $d; for n in $(seq 260); do echo $d$n > $d/$n; done; done';

/** A user with 520 pending files, whose `sync` runs this script. */
async function withSync(name, script) {
  const sync = join(write(lab.root, { [name]: `#!/bin/sh\n${script}\n` }), name);
  const me = user();
  assertRan(await me.inside(MAKE, ['--review']));
  const outside = user();
  await outside.host(MAKE);
  const applying = user({}, me.env, replacing({ '/bin/sync': sync }));
  return {
    me,
    outside,
    apply: (...args) => applying.sbx(['apply', ...args], { cwd: me.project, showProgress: true }),
  };
}

test(
  'many new files get their names only after the flush, so a kill during it loses nothing',
  options,
  async () => {
    const { me, outside, apply } = await withSync('killing-sync', 'kill -KILL $PPID');
    assert.notEqual((await apply()).status, 0);
    const names = readdirSync(join(me.project, 'a'));
    assert.equal(names.length, 260);
    assert.ok(names.every((name) => name.startsWith('.sbx-draft-')));
    assertRan(await me.sbx(['apply']));
    assert.deepEqual(snapshot(me.project), snapshot(outside.project));
    await eventually(() => readdirSync(join(me.home, '.local/state/sbx/trash')).length === 0);
  },
);

test('a slow flush shows progress, and if it fails the files are flushed one by one', options, async () => {
  const { me, outside, apply } = await withSync('failing-sync', '/bin/sleep 2.5; exit 1');
  const result = await apply();
  assertRan(result);
  assert.match(result.stderr, /^sbx: applying: \d+ of 522 \(\d+ s\)$/m);
  assert.deepEqual(snapshot(me.project), snapshot(outside.project));
});
