import assert from 'node:assert/strict';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { assertRan, openMachine, sbxBin } from '../support/machine.ts';
import { commit, COMMIT, findOffered, makeRepository, STATE } from './commit-support.ts';

const machine = await openMachine();
const TEMPORARY = "find .git/objects -name 'tmp_*'";

/** Runs a script on a host that has a second disk of 2 MB at ~/disk, and the command `sbx`. */
function runWithDisk(user, script) {
  const disk = join(user.home, 'disk');
  mkdirSync(disk);
  const mount = ['bwrap', '--dev-bind', '/', '/', '--size', '2000000', '--tmpfs', disk];
  const sbx = `sbx() { '${process.execPath}' '${sbxBin}' "$@"; }`;
  return machine.lab.run([...mount, 'bash', '-c', `${sbx}\n${script}`], { cwd: user.project, env: user.env });
}

describe('copying commits out', { concurrency: 2 }, () => {
  test('works when the state folder is on another file system', async () => {
    const user = await makeRepository(machine);
    const run = await runWithDisk(
      user,
      `set -e; export XDG_STATE_HOME=~/disk
      sbx run --git commit -- sh -c '${commit('a')}; git branch x'
      sbx run --git commit --review -- sh -c '${commit('b')}'; sbx apply`,
    );
    assertRan(run);
    assert.equal(
      await user.host(`${STATE}; ${TEMPORARY}; git log -1 --format=%s x`),
      'main\nb\na\nfirst\na\n',
    );
  });

  const RETRIES = [
    { flags: '', first: 'run: 125', retry: 'sbx apply --commits' },
    { flags: '', first: 'run: 125', retry: 'sbx run -- true' },
    { flags: '--review', first: 'run: 0\napply: 1', retry: 'sbx apply' },
  ];
  for (const { flags, first, retry } of RETRIES) {
    test(`fails on a full disk, leaves no pack behind, and is finished by ${retry}`, async () => {
      const user = await makeRepository(machine);
      // The large file is only ever in the history, so the project's disk first fills at the landing.
      const work = `blob=$(head -c 900000 /dev/urandom | git hash-object -w --stdin)
        git update-index --add --cacheinfo 100644,$blob,big; git commit -qm big; ${commit('a')}`;
      const run = await runWithDisk(
        user,
        `cp -a . ~/disk/project; cd ~/disk/project; head -c 1400000 /dev/zero > ../filler
        sbx run --git commit ${flags} -- sh -c '${work}'; echo "run: $?"
        ${flags && 'sbx apply; echo "apply: $?"'}
        ${TEMPORARY}; git log --format=%s
        rm ../filler; ${retry}; echo "retry: $?"; ${STATE}; ${TEMPORARY}`,
      );
      assert.equal(run.stdout, `${first}\nfirst\nretry: 0\nmain\na\nbig\nfirst\n`, run.stderr);
      assert.match(run.stderr, /main was not updated: .*No space left/);
      assert.match(findOffered(run.stderr, 'To try again'), flags ? / apply$/ : / apply --commits$/);
    });
  }

  test("a failure keeps the command's own failing status, and shows how to see the work", async () => {
    const user = await makeRepository(machine);
    await user.host('rmdir .git/objects/pack; touch .git/objects/pack');
    const run = await user.inside(`${commit('a')}; exit 3`, COMMIT);
    assertRan(run, 3);
    assert.equal(await user.host(`${findOffered(run.stderr, 'To see it')} --format=%s`), 'a\nfirst\n');
    assertRan(await user.sbx(['apply', '--commits']), 1);
  });

  test('a locked index is reported with the command that updates it', async () => {
    const user = await makeRepository(machine);
    await user.host('touch .git/index.lock');
    const run = await user.inside(commit('a'), COMMIT);
    assertRan(run, 125);
    await user.host(`rm .git/index.lock; ${findOffered(run.stderr, 'To try again')}`);
    assert.equal(await user.host(STATE), 'main\na\nfirst\n');
  });

  for (const flags of [COMMIT, ['--review'], []]) {
    test(`a state folder that is deleted during the run is reported (${flags.join(' ') || 'plain'})`, async () => {
      const user = await makeRepository(machine);
      const session = await user.session(flags);
      await session.ask(commit('a'));
      rmSync(join(user.home, '.local/state/sbx'), { recursive: true });
      const run = await session.end();
      assertRan(run, 125);
      assert.match(run.stderr, /was deleted during the run/);
      assert.doesNotMatch(run.stderr, /nothing changed/);
    });
  }
});
