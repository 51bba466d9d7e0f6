import assert from 'node:assert/strict';
import { appendFileSync, cpSync, existsSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, openMachine, read, write } from '../support/machine.ts';
import { presets } from './agents.ts';

const { lab, user } = await openMachine();

test('every bundled preset is valid', async () => {
  const me = user();
  for (const { name } of presets) assertRan(await me.sbx(['preset', 'validate', name]));
});

// Each line with the problem that it must be given.
const MISTAKES = [
  ['schemaVersion: 1'],
  ['name: sloppy'],
  ['title: Sloppy'],
  ['testedWith: 1.2', /must be text, not 1.2. Put quotes/],
  ['command: sloppy'],
  ['exlude: {}', /no such key. Did you mean exclude\?/],
  ['hostrun: {}', /Did you mean hostRun\?/],
  ['providers: [openai, antropic]', /"antropic" is not known. Did you mean anthropic\?/],
  ['install: [{ npm: sloppy, binry: [] }]', /Did you mean binary\?/],
  ['allow:'],
  ['  api.example.com:', /needs a reason/],
  ['  later.example.com: TODO', /is no reason/],
  ["  '*.s3.amazonaws.com': storage", /too broad: amazonaws.com is shared hosting/],
  ["  '*.co.uk': the website", /anyone can register/],
  ["  '*': everything", /allows every host/],
  ["  '*.example.org': its own servers"],
  ['  a*b.example.com: a typo', /wildcard comes first/],
  ['  both.example.com: the licence'],
  ['exclude:'],
  ['  BOTH.example.com: telemetry', /both excluded and required by allow/],
  ['  api.openai.com: telemetry', /required by the provider openai/],
  ['  api.openai.com/v1/events: telemetry'],
  ['copyIn:'],
  ['  .ssh: keys', /may hold credentials/],
  ['  .sloppy/auth.json: the login', /may hold credentials/],
  ['  .config: settings', /may hold credentials/],
  ['  .sloppy/skills: skills'],
  ['  ../up: notes', /relative path/],
  ['readOnly: { /var/run/docker.sock: builds }', /may hold credentials/],
  ['passEnv: [EDITOR, GH_TOKEN]', /GH_TOKEN would put a credential inside/],
  [
    'routes: { choices: [{ provider: [a], model: [b], carry: { A: [$GH_TOKEN] } }] }',
    /GH_TOKEN would put a credential inside/,
  ],
  ['env:'],
  ["  STATE: '{hom}/state'", /Did you mean home\?/],
  ['  MY_API_KEY: sk-proj-0123456789abcdefghij', /looks like a credential/],
  ['  LOCAL_API_KEY: unused'],
  ['providerSetup: { groq: { keyAs: KEY } }', /Add groq to providers/],
  ['arguments: { headless: [run] }', /no place for the task/],
];

test('validate reports every problem at once, each at its line', async () => {
  const me = user({ 'sloppy.yaml': MISTAKES.map(([line]) => line).join('\n') });
  const output = assertRan(await me.sbx(['preset', 'validate', 'sloppy.yaml']), 1);
  for (const [index, [line, problem]] of MISTAKES.entries()) {
    const said = output.split('\n').filter((each) => each.includes(`sloppy.yaml:${index + 1}: `));
    assert.equal(said.length, problem ? 1 : 0, `${line}\n${output}`);
    if (problem) assert.match(said[0], problem);
  }
});

test('validate takes any file calmly', async () => {
  const files = {
    'a.yaml': '',
    'b.yaml': '- 1',
    'c.json': '{',
    'd.yaml': 'allow: [x]\nlogins: 3\nproviders: {}\n"\\e[2J": 1',
  };
  const me = user(files);
  for (const name of [...Object.keys(files), 'absent.yaml']) {
    const output = assertRan(await me.sbx(['preset', 'validate', name]), 1);
    assert.ok(output.includes(name) && !output.includes('\x1b'), output);
  }
});

test('new makes a package that validates at once, and runs once it is installed', async () => {
  const me = user({}, { OPENAI_API_KEY: 'sk-fake-key' });
  assertRan(await me.sbx(['preset', 'new', 'helper']));
  for (const name of ['helper', './helper']) assertRan(await me.sbx(['preset', 'validate', name]));
  assert.match(assertRan(await me.sbx(['preset', 'show', './helper'])), /api\.openai\.com/);
  // Nothing would keep a list of hosts there up to date.
  assert.doesNotMatch(read(me.project, 'helper/README.md'), /openai/);
  assert.match((await me.sbx(['preset', 'new', 'sbx-preset-helper'])).stderr, /exists/);
  for (const name of ['../out', 'Big', 'claude', 'core', 'true']) {
    assertRan(await me.sbx(['preset', 'new', name]), 125);
  }
  assert.deepEqual(readdirSync(me.project), ['helper']);

  write(me.home, { 'npm/bin/helper': '#!/bin/sh\necho "helping with $1"' });
  const { name } = JSON.parse(read(me.project, 'helper/package.json'));
  cpSync(join(me.project, 'helper'), join(me.home, 'npm/lib/node_modules', name), { recursive: true });
  const env = { PATH: `${me.home}/npm/bin:${lab.env.PATH}` };
  assert.equal(assertRan(await me.sbx(['run', 'helper', 'tests'], { env })), 'helping with tests\n');
});

test('in the repository a new preset needs no other edit, and stale generated files are noticed', async () => {
  const me = user();
  const parts = [
    'packages',
    'presets',
    'scripts',
    'docs',
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    '.prettierrc.json',
  ];
  for (const part of parts) cpSync(join(checkout, part), join(me.project, part), { recursive: true });
  symlinkSync(join(checkout, 'node_modules'), join(me.project, 'node_modules'));
  const node = (...args) => lab.run([process.execPath, ...args], { cwd: me.project, env: me.env });
  const sbx = (...args) => node('packages/cli/bin/sbx.cjs', 'preset', ...args);
  const generate = (...args) => node('--import', 'tsx', 'scripts/generate.ts', ...args);
  assertRan(await generate('--check'));

  assertRan(await sbx('new', 'helper'));
  assert.ok(existsSync(join(me.project, 'presets/helper/preset.yaml')));
  assertRan(await sbx('validate', 'helper'));
  assert.match(assertRan(await sbx('list')), /^helper .* @sbx\/helper$/m);

  appendFileSync(join(me.project, 'presets/crush/preset.yaml'), 'passEnv: [CRUSH_THEME]\n');
  const stale = (await generate('--check')).stderr.match(/^\S+(?= is stale)/gm);
  assert.deepEqual(stale, [
    'presets/crush/README.md',
    'docs/presets.md',
    'packages/cli/package.json',
    'package-lock.json',
  ]);
  assertRan(await generate());
  assert.match(read(me.project, 'presets/crush/README.md'), /CRUSH_THEME/);
  assert.match(read(me.project, 'docs/presets.md'), /@sbx\/helper/);
  assertRan(
    await lab.run(['npm', 'ls', '--package-lock-only', '--workspace', '@sbx/helper'], {
      cwd: me.project,
      env: me.env,
    }),
  );
});
