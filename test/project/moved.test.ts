import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, GIT_INIT, openMachine } from '../support/machine.js';

const { user } = await openMachine();
const PLANT = 'echo evil > .envrc; mkdir -p node_modules/.bin; echo evil > node_modules/.bin/sbx';

test('in a project that the host renames, protections are renewed and new host-run files are found', async () => {
  const me = user({ '.env': 'canary', '.npmrc': '_authToken=canary\nfund=false\n', 'app/.envrc': 'true' });
  await me.host(GIT_INIT.replace('git add -A', 'git add app'));
  const session = await me.session();
  await me.host('mv ../project ../renamed; sed -i s/canary/canary2/ .env; sed -i s/false/true/ .npmrc');
  await eventually(async () => (await session.ask('cat .env .npmrc | grep .')) === 'fund=true\n');
  await session.ask(PLANT);
  const result = await session.end();
  assertRan(result);
  assert.match(result.stderr, /the project was moved to ".*\/renamed"/);
  assert.match(result.stderr, /node_modules\/\.bin\/sbx/, 'the launcher is reported');
  assert.match(result.stderr, /\s\.envrc/, 'the new .envrc is reported');
  assert.doesNotMatch(result.stderr, /app\/\.envrc|changed \.git/, 'what only moved is not');
  assert.equal(
    existsSync(join(me.home, 'renamed/node_modules/.bin/sbx')),
    false,
    'the launcher is set aside',
  );
});

test('after a crash, a renamed project is cleaned up where it now is', async () => {
  const me = user();
  const cwd = join(me.home, 'renamed');
  const session = await me.session();
  await me.host('mv ../project ../renamed');
  await session.ask(PLANT);
  const listRuns = async () => JSON.parse(assertRan(await me.sbx(['ps', '--json'], { cwd })));
  const { pid } = await eventually(async () => (await listRuns()).find(({ project }) => project === cwd));
  await me.host(`kill -KILL ${pid}`, { cwd });
  await session.ended;
  assert.equal(existsSync(join(cwd, 'node_modules/.bin/sbx')), true, 'planted');
  assert.match((await me.inside('true', [], { cwd })).stderr, /node_modules\/\.bin\/sbx/, 'reported');
  assert.equal(existsSync(join(cwd, 'node_modules/.bin/sbx')), false, 'set aside');
});
