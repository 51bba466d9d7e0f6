import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, sbxBin, write } from '../support/machine.ts';
import { IDENTITY, kill, LISTING, METHODS, pendingIn } from './support.ts';

const machine = await openMachine();
const REVIEW = ['--review'];
const SBX = `'${process.execPath}' '${sbxBin}'`;
const stateOf = (user, ...parts) => join(user.home, '.local/state/sbx', ...parts);
const backupIn = ({ stderr }) => /To get them back: \S+ restore (\S+)/.exec(stderr)[1];

/** Runs a script on a host that has a disk of 8 MB at $XDG_STATE_HOME. */
function withSmallStateDisk(user, script) {
  write(user.root, { 'script.sh': `sbx() { ${SBX} "$@"; }\nexec 2>&1\n${script}`, 'state/.keep': '' });
  const disk = `--size 8000000 --tmpfs ${user.root}/state --setenv XDG_STATE_HOME ${user.root}/state`;
  return user.host(`bwrap --dev-bind / / ${disk} bash ${user.root}/script.sh`);
}

for (const { method, env, options } of METHODS) {
  describe(`review loses no work, ${method}`, options, () => {
    for (const ending of ['ends', 'is killed']) {
      test(`files in a folder that the user moves are kept, when the run ${ending}`, async () => {
        const files = ['old/o', 'notes/thesis', 'build/b', 'results/r', 'conf/c', 'conf.new/c', 'src/a'];
        const user = machine.user(Object.fromEntries(files.map((path) => [path, path])), env);
        await user.host(`echo build/ > .gitignore; ${GIT_INIT}`);
        const session = await user.session(REVIEW);
        await session.ask('rm -rf old build; mkdir build; echo agent > conf/c; echo agent > src/a');
        if (ending === 'is killed') await kill(session);
        await user.host('mv notes old/; mv results build/; mv conf conf.old; mv conf.new conf; touch src/b');
        if (ending === 'ends') await session.end();
        if (method === 'overlay') assert.ok((await pendingIn(user)).includes('deleted build/results/r'));
        assertRan(await user.sbx(['apply']), 1);
        assert.equal(read(user.project, 'old/notes/thesis'), 'notes/thesis');
        assert.equal(read(user.project, 'build/results/r'), 'results/r');
        assert.equal(read(user.project, 'conf/c'), 'conf.new/c');
        assert.equal(read(user.project, 'src/a'), 'agent\n', 'a new file beside it is no conflict');
        assert.ok(!existsSync(join(user.project, 'old/o')), 'what the agent did delete is gone');
      });
    }

    test('an edit that keeps the size and the modification time is a conflict', async () => {
      const user = machine.user({ during: '0', after: '0', deleted: '0', 'linked/one': '0' }, env);
      await user.host('touch -d 2020-01-01 *; ln linked/one linked/two');
      const edit = (name) => `printf 1 > ${name}; touch -d 2020-01-01 ${name}`;
      const session = await user.session(REVIEW);
      await session.ask('echo agent | tee during after; rm -r deleted linked');
      await user.host(edit('during'));
      await session.end();
      await user.host(`${edit('after')}; ${edit('deleted')}`);
      assertRan(await user.sbx(['apply']), 1);
      assert.equal(await user.host('grep -r .  | sort'), 'after:1\ndeleted:1\nduring:1\n');
    });

    test('a project that is renamed during a run, and again after it, gets the changes', async () => {
      const user = machine.user({ a: '0', b: '0' }, env);
      const session = await user.session(REVIEW);
      await session.ask('echo agent > a; rm b');
      await user.host('cd ..; mv project second');
      assert.match((await session.end()).stderr, /1 changed, 1 deleted\.\s+The project is now at \S+second/);
      await user.host('mv second third', { cwd: user.home });
      const cwd = join(user.home, 'third');
      assert.match(assertRan(await user.sbx(['diff', '--stat'], { cwd })), /changed a.*\n deleted b/);
      assertRan(await user.sbx(['apply'], { cwd }));
      assert.equal(await user.host('grep -r .', { cwd }), 'a:agent\n');
    });

    test('a run whose state folder is deleted says that its changes are lost', async () => {
      const user = machine.user({}, env);
      const session = await user.session(REVIEW);
      await session.ask('echo work > w');
      await user.host(`chmod -R u+rwx ${stateOf(user)}; rm -rf ${stateOf(user)}`);
      const { status, stderr } = await session.end();
      assert.equal(status, 125, stderr);
      assert.match(stderr, /reviews.* was deleted during the run/);
      assert.doesNotMatch(stderr, /nothing changed/);
    });
  });
}

test('restore gets back all that apply replaced or deleted, and can itself be taken back', async () => {
  const user = machine.user({ edit: '0', gone: '#!0', 'old/a/b': '0', file: '0', 'folder/f': '0' });
  const before = await user.host(`ln -s edit link; mkdir -m 750 empty; echo 0 > $'\\xff'; ${LISTING}`);
  const script = `echo 1 > edit; rm -r gone old file folder empty $'\\xff'; ln -sf x link
    mkdir file; echo 1 > file/in; echo 1 > folder; ${LISTING}`;
  const after = assertRan(await user.inside(script, REVIEW));
  const applied = await user.sbx(['apply']);
  assert.equal(read(/kept for 14 days in (\S+)/.exec(applied.stderr)[1], 'old/a/b'), '0');
  assert.equal(await user.host(LISTING), after);
  assertRan(await user.sbx(['restore', backupIn(applied), 'old/a/b']));
  assert.equal(await user.host('cat old/a/b edit'), '01\n', 'only the path that was named');
  const restored = await user.sbx(['restore', backupIn(applied)]);
  assertRan(restored);
  assert.equal(await user.host(LISTING), before);
  assertRan(await user.sbx(['restore', backupIn(restored)]));
  assert.equal(await user.host('cat edit file/in folder'), '1\n1\n1\n');
  const elsewhere = await user.sbx(['restore', backupIn(applied)], { cwd: user.root });
  assert.match(elsewhere.stderr, /holds files of .*--project/);
});

test('an apply removes the backups that are older than 14 days', async () => {
  const user = machine.user({ a: '0', b: '0', c: '0' });
  assertRan(await user.inside('rm a b c', REVIEW));
  const ids = [];
  for (const [path, days] of [
    ['a', 15],
    ['b', 13],
    ['c', 0],
  ]) {
    ids.unshift(backupIn(await user.sbx(['apply', path])));
    await user.host(`touch -d '${days} days ago' ${stateOf(user, 'replaced', ids[0])}`);
  }
  const listed = JSON.parse(assertRan(await user.sbx(['restore', '--json'])));
  assert.deepEqual(
    listed.map(({ id }) => id),
    ids.slice(0, 2),
  );
});

test('held commits land in a project that was renamed', async () => {
  const user = machine.user({ a: '0' });
  write(user.home, { '.gitconfig': IDENTITY });
  await user.host(GIT_INIT);
  assertRan(await user.inside('echo 1 > a; git commit -qam agent', [...REVIEW, '--git', 'commit']));
  await user.host('cd ..; mv project renamed');
  const cwd = join(user.home, 'renamed');
  assertRan(await user.sbx(['apply'], { cwd }));
  assert.equal(await user.host('git log -1 --format=%s; git status --short', { cwd }), 'agent\n');
});

test('the review of a project that is gone is named, and a copy can take it over', async () => {
  const user = machine.user({ a: '0' });
  assertRan(await user.inside('echo 1 > a', REVIEW));
  await user.host('cd ..; cp -a project copy; rm -r project');
  const cwd = join(user.home, 'copy');
  const { stderr } = await user.sbx(['apply'], { cwd });
  assert.ok(stderr.includes(`diff --moved-from ${user.project}`), stderr);
  assertRan(await user.sbx(['diff', '--moved-from', user.project], { cwd }));
  assertRan(await user.sbx(['apply'], { cwd }));
  assert.equal(read(cwd, 'a'), '1\n');
});

test('on a full state disk, errors name it and discarding a file frees its space', async () => {
  const user = machine.user({ edited: '0' });
  const output = await withSmallStateDisk(
    user,
    `sbx run --review -- sh -c 'echo work > w; echo 1 > edited; head -c 20M /dev/zero > big'
    head -c 20M /dev/zero > $XDG_STATE_HOME/filler
    sbx apply w; echo "full: $?"
    sbx discard --yes big; echo "discard: $?"
    sbx apply; echo "apply: $?"
    printf 'kept: '; cat $XDG_STATE_HOME/sbx/replaced/*/files/edited`,
  );
  assert.match(output, /held for review: 2 new, 1 changed/);
  assert.match(output, /the disk that holds \S+state\/sbx\/reviews\S+ is full\..*discard PATH.*\nfull: 125/);
  assert.match(output, /discard: 0\n[^]*apply: 0\nkept: 0$/);
  assert.equal(await user.host('grep -r . | sort'), 'edited:1\nw:work\n');
});

test('a file stays if there is no room to keep it', async () => {
  const user = machine.user({ large: 'x'.repeat(9_000_000) });
  const output = await withSmallStateDisk(user, 'sbx run --review -- rm large; sbx apply; echo "apply: $?"');
  assert.match(output, /could not apply large \(the disk that holds \S+replaced\S* is full[^]*apply: 1/);
  assert.equal(read(user.project, 'large').length, 9_000_000);
});

test('beside a tree 1,000 folders deep, paths can be applied and discarded', async () => {
  const user = machine.user();
  const run = await user.inside('mkdir -p $(printf "d/%.0s" $(seq 1000)); echo 1 > a', REVIEW);
  assert.match(run.stderr, /held for review: 2 new/);
  assertRan(await user.sbx(['apply', 'a']));
  assertRan(await user.sbx(['discard', '--yes', 'd']));
  assert.equal(await user.host(`ls; ls ${stateOf(user, 'reviews')}`), 'a\n');
});

test('the locks and empty reviews of killed runs are removed, in any project', async () => {
  const user = machine.user({ 'other/a': '' });
  await kill(await user.session(REVIEW, { cwd: join(user.project, 'other') }));
  await user.host('rm */review.json', { cwd: stateOf(user, 'reviews') });
  const count = () => ['locks', 'reviews'].map((name) => readdirSync(stateOf(user, name)).length);
  assert.deepEqual(count(), [1, 1]);
  assertRan(await user.inside('true', REVIEW));
  assert.deepEqual(count(), [0, 0]);
});
