import assert from 'node:assert/strict';
import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');
await lab.listen('stream.test', 7000, (socket) => socket.on('error', () => {}).write('open\n'));
const FETCH = 'curl -s https://docs.test || echo refused';

test('a refusal shows at once with its fix, and that fix needs no restart', async () => {
  const me = user();
  const session = await me.session();
  assert.equal(await session.ask(`${FETCH}; ${FETCH}`), 'refused\nrefused\n');
  await eventually(() => /To allow it now: \S+ allow docs\.test\n/.test(session.stderr));
  assert.equal(session.stderr.match(/refused docs\.test:443/g).length, 1);
  assert.equal(JSON.parse(assertRan(await me.sbx(['ps', '--json'])))[0].project, me.project);

  await me.host(/To allow it now: (.*)/.exec(session.stderr)[1]);
  assert.equal(await session.ask(FETCH), 'hello from docs.test');
  assert.match(
    assertRan(await me.sbx(['why', 'https://docs.test/page'])),
    /allowed\. The rule docs\.test from sbx allow/,
  );
  assertRan(await me.sbx(['deny', 'docs.test']));
  assert.equal(await session.ask(FETCH), 'refused\n');
  assertRan(await me.sbx(['allow', 'docs.test']));
  assert.equal(await session.ask(FETCH), 'hello from docs.test');
  assertRan(await session.end());
  assert.deepEqual(JSON.parse(assertRan(await me.sbx(['ps', '--json']))), []);
});

test('after a private host is allowed, the option given at exit is enough for the next run', async () => {
  lab.resolve('wiki.test', '192.168.1.21');
  await lab.serve('wiki.test');
  const fetch = 'curl -s https://wiki.test || echo refused';
  const me = user();
  const session = await me.session();
  assert.equal(await session.ask(fetch), 'refused\n');
  assertRan(await me.sbx(['allow', '--private', 'wiki.test']));
  const options = /to allow what was refused: (.*)/.exec((await session.end()).stderr)[1];
  assert.equal(assertRan(await me.inside(fetch, options.split(' '))), 'hello from wiki.test');
});

test('a deny closes open connections', async () => {
  const me = user();
  const running = me.start([
    'run',
    '--allow',
    'stream.test:7000',
    '--',
    'bash',
    '-c',
    'cat </dev/tcp/stream.test/7000; echo closed',
  ]);
  await eventually(() => running.stdout === 'open\n');
  assertRan(await me.sbx(['deny', 'stream.test']));
  assert.equal(assertRan(await running.ended), 'open\nclosed\n');
});

test('a bad change leaves the old rules in force (pitfall 11)', async () => {
  const me = user();
  const session = await me.session();
  for (const bad of ['not a rule!', 'GET never-intercepted.test/path']) {
    assertRan(await me.sbx(['allow', 'docs.test', bad]), 125);
    assert.equal(await session.ask(FETCH), 'refused\n');
  }
  assertRan(await session.end());
});

test('--run picks among several sandboxes, and another project’s is left alone', async () => {
  const me = user({ 'one/a': '', 'two/a': '' });
  const [one, two] = ['one', 'two'].map((name) => ({ cwd: join(me.project, name) }));
  const [first, second] = [await me.session([], one), await me.session([], one)];
  assert.match((await me.sbx(['allow', 'docs.test'], two)).stderr, /no sandbox is running in this project/);
  assert.match((await me.sbx(['allow', 'docs.test'], one)).stderr, /2 sandboxes fit.*--run ID/);
  assertRan(await me.sbx(['allow', 'docs.test', '--run', (await second.ask('echo $SBX_RUN')).trim()], one));
  assert.deepEqual([await first.ask(FETCH), await second.ask(FETCH)], ['refused\n', 'hello from docs.test']);
  await Promise.all([first.end(), second.end()]);
});

test('--save keeps the rule for later runs, and the comments in the file', async () => {
  const me = user();
  assertRan(await me.sbx(['allow', '--save', 'DOCS.test']));
  assert.equal(assertRan(await me.inside(FETCH)), 'hello from docs.test');
  write(me.home, { '.config/sbx/config.yaml': '# mine\nallow: docs.test # one\nquiet: true\n' });
  for (const args of [
    ['allow', '*.a.test', 'docs.test'],
    ['deny', 'b.test'],
  ]) {
    assertRan(await me.sbx([...args, '--save']));
  }
  assert.match(
    read(me.home, '.config/sbx/config.yaml'),
    /^# mine\nallow:[^]*docs\.test\n.*"\*\.a\.test"\nquiet: true\ndeny:\n +- b\.test\n$/,
  );
});

test('the control socket and the log are out of reach, even when the project holds them (pitfall 15)', async () => {
  const me = user({ 'state/keep': '' });
  const env = { XDG_STATE_HOME: join(me.project, 'state'), XDG_CONFIG_HOME: join(me.project, 'config') };
  const session = await me.session([], { env });
  await session.ask(FETCH);
  const runs = join(me.project, 'state/sbx/runs');
  const [id] = readdirSync(runs);
  assert.deepEqual(
    [statSync(join(runs, id, 'control')).isSocket(), statSync(join(runs, id)).mode & 0o777],
    [true, 0o700],
  );
  assert.equal(
    await session.ask(
      'find . /run /tmp ~ -type s -o -name "*.jsonl"; (echo "allow: [x.test]" > config/sbx/config.yaml || mv state moved) 2>/dev/null; echo $?',
    ),
    '1\n',
  );
  assertRan(await session.end());
});

test('the agent is told what is hidden, read-only and refused', async () => {
  const result = await user({ '.env': 'A=1', '.envrc': '' }).inside('cat /run/sbx/briefing.md', [
    '--allow',
    'docs.test',
  ]);
  assert.match(assertRan(result), /Hidden.*"\.env"[^]*Read-only: "\.envrc"[^]*docs\.test[^]*allow HOST/);
});
