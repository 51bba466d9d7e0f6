import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, eventually, GIT_INIT, openMachine, write } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('late.example.com');
const PLANT = 'touch .envrc; echo script-shell=evil > .npmrc';
const REPORT = /new +\.npmrc.*\n.*set aside[^]*new +\.envrc/;
const stateOf = (me, ...parts) => join(me.home, '.local/state/sbx', ...parts);

async function reportOfNextRun(me, options) {
  const result = await me.inside('true', ['--quiet'], options);
  assertRan(result);
  return result.stderr;
}

async function killAfter(me, script, flags) {
  const session = await me.session(flags);
  await session.ask(script);
  session.child.kill('SIGKILL');
  await session.ended;
}

test('a report that was shown is not shown again', async () => {
  const me = user();
  assert.match((await me.inside(PLANT)).stderr, REPORT);
  assert.equal(await reportOfNextRun(me), '');
});

test("after the terminal is closed, the project's next run shows the report, once", async () => {
  const me = user();
  const terminal = await me.terminal();
  terminal.type(`echo "$TMUX" > ~/tmux; sbx run -- sh -c '${PLANT}; echo re""ady; sleep 60'`);
  await terminal.waitFor(/ready/);
  await me.host('tmux -S "$(cut -d, -f1 ~/tmux)" kill-server');
  await eventually(() => readdirSync(stateOf(me, 'runs')).length === 0);
  assert.equal(await reportOfNextRun(me, { cwd: write(join(me.home, 'other'), { a: '' }) }), '');
  assert.match(await reportOfNextRun(me), REPORT);
  assert.equal(await reportOfNextRun(me), '');
});

test('the library gives reports to onNotice, and without it leaves them for the next run', async () => {
  const me = user();
  const call = async (script, more) => {
    const program = `const { run } = await import(${JSON.stringify(join(checkout, 'packages/core/dist/index.js'))});
      await run({ command: ['sh', '-c', '${script}'], ${more} })`;
    write(me.root, { 'call.mjs': program });
    return me.host(`${process.execPath} ${me.root}/call.mjs`);
  };
  await killAfter(me, PLANT);
  assert.equal(await call('touch .nvimrc', ''), '');
  const notices = await call('touch .exrc', 'onNotice: console.log');
  assert.match(notices, REPORT);
  assert.match(notices, /was killed[^]*was not shown:\nnew +\.nvimrc[^]*new +\.exrc/);
  assert.equal(await reportOfNextRun(me), '');
});

test('a killed run is settled only in its project, and leaves nothing under runs/', async () => {
  const me = user();
  await killAfter(me, PLANT);
  assert.equal(await reportOfNextRun(me, { cwd: write(join(me.home, 'other'), { a: '' }) }), '');
  assert.ok(existsSync(join(me.project, '.npmrc')));
  assert.equal(await me.host(`ls ${stateOf(me, 'runs')}/*`), 'run.json\n');
  // As when the start that swept it was killed too.
  await me.host(`cd ${stateOf(me, 'runs')}/*; mv run.json swept.json; touch -d '-2 min' .`);
  assert.match(await reportOfNextRun(me), REPORT);
  assert.deepEqual(readdirSync(stateOf(me, 'runs')), []);
});

test("a killed run's lock is removed by any later run", async () => {
  const me = user();
  await killAfter(me, 'true', ['--review']);
  await me.host(`touch -c -d '-5 sec' ${stateOf(me, 'locks')}/*; ls ${stateOf(me, 'locks')}/*`);
  await reportOfNextRun(me, { cwd: write(join(me.home, 'other'), { a: '' }) });
  assert.deepEqual([readdirSync(stateOf(me, 'locks')), readdirSync(stateOf(me, 'runs'))], [[], []]);
});

for (const [when, passTime] of [
  ['long after a kill', `touch -d '-1 min' ~/.local/state/sbx/runs/*/run.json`],
  ['in a new folder at the same path', 'cd ..; rm -r project; mkdir project; cd project'],
]) {
  test(`a file that the user makes ${when} is reported and stays`, async () => {
    const me = user();
    await killAfter(me, 'true');
    await me.host(`${passTime}; echo registry=https://mine.test > .npmrc`);
    assert.match(await reportOfNextRun(me), /new +\.npmrc/);
    assert.ok(existsSync(join(me.project, '.npmrc')));
  });
}

test("a third-party preset's files are reported after a kill and in commits", async () => {
  const me = user({ a: '' });
  write(me.home, {
    '.gitconfig': '[user]\nname=T\nemail=t@example.com\n',
    '.config/sbx/presets/acme.yaml': `schemaVersion: 1\nname: acme\ntitle: Acme\ntestedWith: '1'\ncommand: bash\nproviders: [openai]\nhostRun: { acme.json: runs it }`,
  });
  await me.host(GIT_INIT);
  await killAfter(me, 'touch acme.json');
  assert.match(await reportOfNextRun(me), /was killed.*\n +new +acme\.json/);
  const { stderr } = await me.inside('git add -A; git commit -qm hooks', ['--git', 'commit']);
  assert.match(stderr, /Host-run files in them.*acme\.json/);
});

test('state reset refuses the home of a running command', async () => {
  const me = user();
  const session = await me.session(['--home', 'project']);
  await session.ask('echo kept > ~/file');
  const refused = await me.sbx(['state', 'reset', '--yes']);
  assert.match(refused.stderr, /is using one of these/);
  assert.equal(await session.ask('cat ~/file'), 'kept\n');
  await session.end();
  assertRan(await me.sbx(['state', 'reset', '--yes']));
});

test('after the state folder is deleted, the run says so, and ps and allow find it again', async () => {
  const me = user();
  const session = await me.session();
  await me.host(`mv ${stateOf(me)} ~/gone; rm -r ~/gone`);
  await eventually(() => session.stderr.includes('were deleted. Its certificates'));
  assert.equal(JSON.parse(assertRan(await me.sbx(['ps', '--json']))).length, 1);
  const fetch = 'curl --insecure -sSfo /dev/null https://late.example.com/ && echo reached';
  assert.match(await session.ask(fetch), /403/);
  assertRan(await me.sbx(['allow', 'late.example.com']));
  assert.equal(await session.ask(fetch), 'reached\n');
  assertRan(await session.end(), 125);
});
