import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, sbxBin, snapshot, write } from '../support/machine.ts';
import { kill, LISTING, METHODS, pendingIn } from './support.ts';

const machine = await openMachine();
const REVIEW = ['--review'];

for (const { method, env, options } of METHODS) {
  describe(`review, ${method}`, { ...options, concurrency: 2 }, () => {
    const userWith = (files) => machine.user(files, env);

    test('the project is untouched until apply, which then makes every kind of change', async () => {
      const files = [
        'edit',
        'gone',
        'mode',
        'to-folder',
        'to-link',
        'old/a/b',
        'again/x',
        'again/y',
        'flat/f',
      ];
      const user = userWith(Object.fromEntries(files.map((path) => [path, `${path}\n`])));
      const before = snapshot(user.project);
      const script = `set -e; echo more >> edit; rm gone; chmod 755 mode; mv old renamed; mkdir empty
        rm -r again; mkdir again; echo again/x > again/x; rm to-folder; mkdir to-folder; echo 1 > to-folder/in
        rm -r flat; echo 2 > flat; ln -sf edit to-link; printf '\\0\\1' > binary
        mkdir $'\\xff dir'; echo 3 > $'\\xff dir/new\\nline'; echo 4 > ./-é; ${LISTING}`;
      const run = await user.inside(script, REVIEW);
      const seen = assertRan(run);
      assert.equal(run.stderr.includes('(in a copy)'), method === 'copy');
      assert.match(run.stderr, /held for review: 6 new, 5 changed, 4 deleted\./);
      assert.deepEqual(snapshot(user.project), before);
      assert.equal(assertRan(await user.inside(LISTING, REVIEW)), seen, 'a second run goes on from there');
      assertRan(await user.sbx(['apply']));
      assert.equal(await user.host(LISTING), seen);
      assert.deepEqual(await pendingIn(user), []);
    });

    test('secrets stay hidden and are no change; host-run files and git stay read-only', async () => {
      const user = userWith({
        'app/.env': 'KEY=hunter2',
        'secrets/a': 'hunter2',
        '.envrc': 'true',
        'app/x': '',
      });
      await user.host('git init -q');
      const script = `cat app/.env secrets/*; for f in .envrc .git/config app/.env free; do echo x >> $f && echo $f; done
        rm -rf app secrets; true`;
      assert.equal(assertRan(await user.inside(script, REVIEW)), 'free\n');
      assert.deepEqual(await pendingIn(user), ['deleted app/x', 'new free']);
      assert.equal(await user.host('grep -rl hunter2 ~/.local || true'), '');
      assertRan(await user.sbx(['apply']));
      assert.equal(read(user.project, 'app/.env'), 'KEY=hunter2');
      const revealed = await user.inside('cat app/.env', [...REVIEW, '--reveal', '.env']);
      assert.equal(revealed.stdout, 'KEY=hunter2');
    });

    test('a secret that the user saves during the run stays hidden', async () => {
      const user = userWith({ '.env': 'KEY=1' });
      const session = await user.session(REVIEW);
      await user.host('echo KEY=2 > draft; mv draft .env');
      assert.equal(await session.ask('cat .env'), '');
      assert.match((await session.end()).stderr, /nothing changed/);
    });

    test('a file that the user changed during or after the run is a conflict, and both are kept', async () => {
      const user = userWith({ during: '0', after: '0', removed: '0', touched: '0', 'dir/a': '0', mine: '0' });
      const session = await user.session(REVIEW);
      await session.ask('for f in during after removed touched both; do echo agent > $f; done; rm -r dir');
      write(user.project, { during: 'user', mine: 'user' });
      await session.end();
      await user.host('for f in after both dir/b; do printf user > $f; done; rm removed; touch touched');
      const { status, stderr } = await user.sbx(['apply']);
      assert.equal(status, 1);
      const named = [...stderr.matchAll(/conflict: you changed (\S+) too/g)].map(([, path]) => path);
      assert.deepEqual(named.sort(), ['after', 'both', 'dir', 'during', 'removed']);
      for (const path of ['during', 'after', 'both', 'dir/b', 'mine']) {
        assert.equal(read(user.project, path), 'user');
      }
      assert.equal(read(/The sandbox's is (\S+during)/.exec(stderr)[1]), 'agent\n');
      assert.equal(read(user.project, 'touched'), 'agent\n');
      const forced = await user.sbx(['apply', '--force', 'during']);
      assertRan(forced);
      assert.equal(read(user.project, 'during'), 'agent\n');
      assert.equal(read(/kept for 14 days in (\S+)/.exec(forced.stderr)[1], 'during'), 'user');
    });

    test('a write never reaches the other name of a hard link, as it does without a review', async () => {
      const user = userWith({});
      await user.host('echo cached > ~/cache; ln ~/cache linked');
      const session = await user.session(REVIEW);
      await session.ask('echo more >> linked');
      assert.equal(read(user.project, 'linked'), 'cached\n', 'during the run');
      await session.end();
      assertRan(await user.sbx(['apply']));
      assert.deepEqual(
        [read(user.project, 'linked'), read(user.home, 'cache')],
        ['cached\nmore\n', 'cached\n'],
      );
      await user.host('ln -f ~/cache linked');
      assertRan(await user.inside('echo more >> linked'));
      assert.equal(read(user.home, 'cache'), 'cached\nmore\n');
    });

    test('a second run is refused, and the work of a killed one survives', async () => {
      const user = userWith({ 'dir/old': '' });
      const session = await user.session(REVIEW);
      await session.ask('rm -r dir; mkdir dir; echo work > dir/new; chmod 0 dir/new');
      const second = await user.inside('true', REVIEW);
      assertRan(second, 125);
      assert.match(second.stderr, /another run or command is using the review/);
      await session.ask('chmod 644 dir/new');
      assert.deepEqual(await pendingIn(user), ['new dir/new', 'deleted dir/old'], 'diff works meanwhile');
      await session.ask('chmod 0 dir/new dir');
      await kill(session);
      const plain = await user.inside('ls dir');
      assert.equal(plain.stdout, 'old\n');
      assert.match(plain.stderr, /changes from a --review run are pending/);
      assertRan(await user.sbx(['apply']));
      assert.equal(await user.host('cat dir/*'), 'work\n');
    });

    test('paths are applied and discarded one by one, and later runs see what the user did since', async () => {
      const user = userWith({ 'dir/a': 'a', 'dir/b': 'b', 'gone/x': 'x', same: 'same' });
      assertRan(await user.inside('rm -r dir gone; mkdir -p dir n/m; touch same n/m/1 n/m/2', REVIEW));
      assertRan(await user.sbx(['apply', 'm/1'], { cwd: user.project }), 125);
      assertRan(await user.sbx(['apply', '../n/m/1'], { cwd: join(user.project, 'dir') }));
      assert.match((await user.sbx(['discard', 'dir/a'])).stderr, /add --yes/);
      assertRan(await user.sbx(['discard', '--yes', 'dir/a']));
      write(user.project, { 'dir/c': 'c', same: 'edited', 'gone/mine': 'mine' });
      assert.equal(assertRan(await user.inside('cat dir/* same; ls n/m', REVIEW)), 'acedited1\n2\n');
      assertRan(await user.sbx(['apply']), 1);
      assert.equal(await user.host('cat dir/* gone/*; ls n/m'), 'acmine1\n2\n');
      assertRan(await user.sbx(['discard', '--yes']));
      assert.equal(await user.host('ls ~/.local/state/sbx/reviews'), '');
    });

    test('apply follows no link, and makes no pipe and no setuid file', async () => {
      const user = userWith({ 'swapped/keep': '' });
      const outside = write(join(user.root, 'outside'), { file: 'outside' });
      await user.host(`ln -s ${outside} out; ln -s ${outside}/file out-file`);
      const script = `rm out out-file; mkdir out; echo x | tee out/file out-file swapped/file suid
        chmod 6755 suid; mkfifo pipe; ln -s ${outside}/file peek; test -u suid`;
      assertRan(await user.inside(script, REVIEW));
      assert.doesNotMatch(assertRan(await user.sbx(['diff'])), /^[+-]outside$/m);
      await user.host(`rm -r swapped; ln -s ${outside} swapped`);
      const { stderr } = await user.sbx(['apply']);
      assert.match(stderr, /conflict: you changed swapped\/file/);
      assert.equal(read(outside, 'file'), 'outside');
      assert.equal(await user.host('cat out/file out-file; stat -c %a suid'), 'x\nx\n755\n');
      assert.ok(!existsSync(join(user.project, 'pipe')));
    });
  });
}

describe('review', { concurrency: 2 }, () => {
  test('a writable grant in a read-only folder is held back too', async () => {
    const user = machine.user({ 'docs/open/a': 'a', 'docs/b': 'b' });
    const flags = [...REVIEW, '--ro', 'docs', '--rw', 'docs/open'];
    assertRan(await user.inside('echo x > docs/open/a && ! echo x > docs/b', flags));
    assert.equal(read(user.project, 'docs/open/a'), 'a');
    assert.deepEqual(await pendingIn(user), ['changed docs/open/a']);
  });

  test('where the kernel refuses the overlay, a copy goes on from the same changes', async () => {
    const user = machine.user({ gone: '', 'mounted/x': '' });
    assertRan(await user.inside('rm gone; touch new', REVIEW));
    // An overlay may not uncover what lies under a mount.
    const script = `mount -t tmpfs none mounted && echo here > mounted/y && exec "$@"`;
    const sbx = [process.execPath, sbxBin];
    const line = [
      'unshare',
      '-Urm',
      'sh',
      '-c',
      script,
      'sh',
      ...sbx,
      'run',
      '--review',
      '--',
      'find',
      '-type',
      'f',
    ];
    const run = await machine.lab.run(line, { cwd: user.project, env: user.env });
    assert.deepEqual(assertRan(run).split('\n').sort(), ['', './mounted/y', './new']);
    assert.match(run.stderr, /in a copy/);
  });

  test('a pending link in the way of a protection stops the start', async () => {
    const user = machine.user({ 'app/a': '' });
    assertRan(await user.inside('rm -r app; ln -s /tmp app', REVIEW));
    write(user.project, { 'app/.env': 'KEY=1' });
    const run = await user.inside('true', REVIEW);
    assertRan(run, 125);
    assert.match(run.stderr, /a pending change removes \S+\/app, which this run must protect/);
    assertRan(await user.sbx(['discard', '--yes', 'app']));
    assertRan(await user.inside('true', REVIEW));
  });

  test('an apply that is killed can be run again', async () => {
    const user = machine.user({ 'a/x': '', b: '' });
    await user.host(GIT_INIT);
    const script = `rm -r a b; echo 1 > a; mkdir b; for n in $(seq 100 500); do echo $n > b/$n; done; ${LISTING}`;
    const seen = assertRan(await user.inside(script, REVIEW));
    for (const reached of ['b/101', 'b/250']) {
      const applying = user.start(['apply']);
      const deadline = Date.now() + 30_000;
      while (!existsSync(join(user.project, reached))) assert.ok(Date.now() < deadline);
      await kill(applying);
    }
    assertRan(await user.sbx(['apply']));
    assert.equal(await user.host(LISTING), seen);
  });
});
