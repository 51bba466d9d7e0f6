import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { test } from 'node:test';
import { assertRan, checkout, openMachine, read } from '../support/machine.js';
import { offlineNpm } from '../support/offline-npm.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
const SLOW = { timeout: 300_000 };
/** Each installs and builds the whole project. */
const wideTest = process.env.SBX_TEST_ALL ? test : () => {};

const offlineUser = (folders = []) =>
  user({}, { PATH: [...folders, lab.env.PATH].join(':'), ...offlineNpm() });

test("the build imports none of the root package's tools, which scripts/sbx does not install", () => {
  const tools = Object.keys(JSON.parse(read(checkout, 'package.json')).devDependencies);
  const sources = ['packages/*/src/*', 'scripts/build*', 'scripts/bundled-presets.ts'];
  const imports = execFileSync('git', ['grep', '-hoE', "(from |import\\()'[^.#][^']*", '--', ...sources], {
    cwd: checkout,
    encoding: 'utf8',
  });
  const names = imports.split('\n').map((line) => /'((@[^/]+\/)?[^/]+)/.exec(line)?.[1]);
  assert.ok(names.includes('rolldown'));
  assert.deepEqual(
    tools.filter((tool) => names.includes(tool)),
    [],
  );
});

wideTest('a fresh clone installs what the build needs, and the other tools when they are used', async () => {
  const me = offlineUser();
  await me.host(`git clone -q ${checkout} .; scripts/sbx --version; test ! -e node_modules/oxlint`, SLOW);
  await me.host('npm run --silent prelint; node_modules/.bin/oxlint --version; git diff --exit-code', SLOW);
});

wideTest('npm 12 installs from a git URL with the documented flags', needs('node', 'npm-12'), async () => {
  const me = offlineUser([toolBin('npm-12'), toolBin('node')]);
  const command = /`(npm install [^`]*)git\+file:/.exec(read(checkout, 'docs/getting-started.md'))[1];
  await me.host(`git clone -q ${checkout} ../clone; echo {} >package.json`);
  assert.match(await me.host('npm --version'), /^12\./);
  await me.host(`${command} git+file://${me.home}/clone`, SLOW);
  assert.equal(await me.host('node_modules/.bin/sbx run -- echo ran'), 'ran\n');
});

test('a project may have sbx among its dependencies', async () => {
  const me = user({ 'package.json': '{ "dependencies": { "sbx": "git+file:///clone" } }' });
  assert.equal(assertRan(await me.inside('echo ran')), 'ran\n');
});
