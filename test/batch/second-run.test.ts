import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { listFolder, makeBatchUser, readLines } from '../support/batch.ts';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.ts';

const { user } = await openMachine();

test('a second run does what is left, and never moves a branch that is not its own', async () => {
  const me = await makeBatchUser(user);
  const stamp = (name, more = '') => ({ name, prompt: `date +%N > ${name}${more}` });
  const tips = async () => (await me.host('git rev-parse sbx/same sbx/taken sbx/moved sbx/open')).split('\n');
  await me.host('git branch sbx/taken');
  const names = ['changed', 'moved', 'open'];
  me.save([
    stamp('same'),
    stamp('taken'),
    { ...stamp('retry'), check: 'test "$OK"' },
    ...names.map((name) => stamp(name)),
  ]);
  const first = await me.batch();
  assert.equal(first.states, 'done failed failed done done done');
  assert.match(first.tasks.taken.why, /sbx\/taken exists, and this task did not make it/);
  await me.host(
    'git switch -q sbx/moved; git commit -q --allow-empty -m mine; git worktree add -q ~/open sbx/open; git switch -q main',
  );
  const before = await tips();
  me.save([
    stamp('same'),
    stamp('taken'),
    { ...stamp('retry'), check: 'test "$OK"' },
    ...names.map((name) => stamp(name, '2')),
  ]);
  const second = await me.batch('--env', 'OK=1');
  assert.equal(second.states, 'done failed passed done failed failed');
  assert.match(second.tasks.moved.why, /has moved since/);
  assert.match(second.tasks.open.why, /is checked out in ".*open"/);
  assert.deepEqual(await tips(), before);
  const unfinished = readLines(second.stdout).filter(({ state }) => ['waiting', 'running'].includes(state));
  assert.deepEqual(
    unfinished.filter(({ why }) => why),
    [],
    "the last attempt's failure is not repeated",
  );
  assert.deepEqual((await me.batch('--status')).rows, second.rows);
  assert.equal(
    await me.host('git diff --name-only main sbx/changed; git rev-parse sbx/changed@{1}'),
    `changed2\n${first.tasks.changed.tip}\n`,
  );
  assertRan(await me.sbx(['batch', me.file, '--clean', '--yes']));
  assert.deepEqual([listFolder(me.state, 'batches'), await tips()], [[], before]);
});

for (const signal of ['SIGINT', 'SIGKILL']) {
  test(`${signal} loses nothing that had finished, and the file runs only once at a time`, async () => {
    const me = await makeBatchUser(user);
    const shared = write(join(me.home, 'shared'), { runs: '' });
    const count = (name) => `echo ${name} >> ${shared}/runs; touch ${name}`;
    const wait = `${count('second')}; git add -A; git commit -qm early; test -e ${shared}/go || sleep 60`;
    const tasks = [count('first'), wait, count('third')].map((prompt, index) => ({
      name: `t${index}`,
      prompt,
    }));
    me.save(tasks, { rw: [shared] });
    const running = me.start(['batch', me.file, '--jobs', '1']);
    await eventually(
      () => read(shared, 'runs').includes('second'),
      () => running.stderr,
    );
    assert.match((await me.batch()).stderr, /is already running/);
    assert.equal((await me.batch('--status')).states, 'done running waiting');
    const [{ pid }] = JSON.parse(assertRan(await me.sbx(['ps', '--json'])));
    await me.host(`kill -${signal} ${pid}`);
    const ended = await running.ended;
    if (signal === 'SIGINT') assert.match(assertRan(ended, 130), /t0 +done[^]*t1 +stopped[^]*t2 +waiting/);
    write(shared, { go: '' });
    assert.equal((await me.batch('--jobs', '1')).states, 'done done done');
    assert.equal(read(shared, 'runs'), 'first\nsecond\nsecond\nthird\n');
    assert.equal(await me.host('git log --format=%s main..sbx/t1'), 'early\n');
    assert.deepEqual([listFolder(me.state, 'runs'), listFolder(me.state, 'commits')], [[], []]);
  });
}
