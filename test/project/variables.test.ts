import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { parse } from 'dotenv';
import fc from 'fast-check';
import { selectVariables } from '../../packages/core/src/project/variable-files.js';
import { assertRan, eventually, openMachine, write } from '../support/machine.js';

// The build defines this, and one test here calls the source.
globalThis.SBX_VENDOR_KEYS = [];

const { user } = await openMachine();

const ENV = `# old password: canary
export VITE_TITLE="My Shop" # was canary
SECRET="canary
VITE_INNER=canary"
VITE_URL=\${HOST}/api
HOST=canary
OPENAI_API_KEY=canary-key
`;
const SHOWN = 'export VITE_TITLE="My Shop"\nVITE_URL=${HOST}/api\n';

test('--reveal-var shows the chosen variables and nothing else, also after the host replaces the file', async () => {
  const me = user({ '.env': `\ufeff${ENV.replaceAll('\n', '\r\n')}`, 'named.env': 'VITE_A=canary' });
  const session = await me.session([
    '--reveal-var',
    'VITE_*',
    '--reveal-var',
    '*_KEY',
    '--hide',
    'named.env',
  ]);
  assert.equal(await session.ask('cat .env named.env'), SHOWN);
  assert.match(await session.ask('echo x >> .env'), /Read-only|Permission denied/);
  write(me.project, { next: 'VITE_TITLE=New\nSECRET=canary\n' });
  renameSync(join(me.project, 'next'), join(me.project, '.env'));
  await eventually(async () => (await session.ask('cat .env')) === 'VITE_TITLE=New\n');
  const { stderr } = await session.end();
  assert.match(
    stderr,
    /refer to HOST, still hidden[^]*never shows a provider's key, so .env lacks OPENAI_API_KEY/,
  );
});

test('--reveal-var leaves out a variable that this run keeps outside as a secret', async () => {
  const me = user({ '.env': 'APP_NAME=shop\nAPP_TOKEN=canary\n' }, { APP_TOKEN: 'canary' });
  const result = await me.inside('cat .env', ['--reveal-var', 'APP_*', '--secret', 'APP_TOKEN@api.test']);
  assert.equal(assertRan(result), 'APP_NAME=shop\n');
});

test('a selection parses to the same values as the file, for the chosen names only', () => {
  const value = fc.string({ unit: fc.constantFrom(...'ab #=$\n'), maxLength: 12 });
  const line = fc.tuple(
    fc.constantFrom('', 'export '),
    fc.constantFrom('A_1', 'A_2', 'B'),
    fc.constantFrom('', '"', "'"),
    value,
  );
  const property = fc.property(fc.array(line), (lines) => {
    const text = lines
      .map(([prefix, name, quote, each]) => `${prefix}${name}=${quote}${each}${quote}\n`)
      .join('');
    const chosen = Object.entries(parse(text)).filter(([name]) => name.startsWith('A_'));
    assert.deepEqual(
      parse(selectVariables(Buffer.from(text), ['A_*'], { secrets: [], routes: [] }).text),
      Object.fromEntries(chosen),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test('a failure or build output with a hidden variable file is reported, once for a project', async () => {
  const [failing, building] = [user({ '.env': ENV }), user({ 'app/.env': ENV, 'app/dist/old.js': '' })];
  assert.doesNotMatch((await failing.inside('true')).stderr, /reveal-var/);
  assert.match(
    (await failing.inside('false')).stderr,
    /the run failed while .env read as empty.\n.*--reveal-var/,
  );
  assert.doesNotMatch((await failing.inside('false')).stderr, /reveal-var/);
  assert.match(
    (await building.inside('echo new > app/dist/old.js')).stderr,
    /wrote app\/dist\/ while app\/.env read/,
  );
});

test('a hidden file that blocks a clean step is named with its option', async () => {
  const me = user({ 'dist/.env': ENV });
  const blocked = await me.inside('rm -rf dist');
  assertRan(blocked, 1);
  assert.match(blocked.stderr, /dist\/.env is hidden, so its folder cannot be deleted.*--reveal dist\/.env/);
  assertRan(await me.inside('rm -rf dist', ['--reveal', 'dist/.env']));
});

test('patterns and files pass variables, but never a key, a route or what sbx sets', async () => {
  const me = user(
    {
      vars: '\ufeffFROM_FILE="a b"\r\nAPP_B=file\r\nOPENAI_BASE_URL=https://planted.test\r\nGROQ_API_KEY=canary2\r\nHTTPS_PROXY=canary\r\n',
    },
    { APP_A: 'shell', APP_COPY: 'canary1', OTHER: 'canary', OPENAI_API_KEY: 'canary1' },
  );
  const flags = ['--env', 'APP_*', '--env', 'OPENAI_*', '--env-from', 'vars', '--env', 'APP_B=named'];
  const result = await me.inside('env | grep -e ^APP_ -e ^FROM_ -e canary -e planted | sort', flags);
  assert.equal(assertRan(result), 'APP_A=shell\nAPP_B=named\nFROM_FILE=a b\n');
  assert.match(
    result.stderr,
    /not passed: APP_COPY, OPENAI_API_KEY, GROQ_API_KEY[^]*OPENAI_BASE_URL[^]*HTTPS_PROXY/,
  );
  assert.doesNotMatch(assertRan(await me.inside('true', [...flags, '--dry-run', '--json'])), /a b|canary/);
});

test("a project's file can set no pattern or variable file, and its link leads to none", async () => {
  for (const config of ["env: ['APP_*']", 'envFrom: [vars]']) {
    const result = await user({ '.sbxrc.yaml': config, vars: 'A=1' }).inside('true');
    assertRan(result, 125);
    assert.match(result.stderr, /Use the option, or your own config file/);
  }
  const me = user();
  await me.host('echo A=private > ~/other.env; ln -s ~/other.env vars');
  assert.match(
    (await me.inside('true', ['--env-from', 'vars'])).stderr,
    /through a link that a sandbox can change/,
  );
  assert.equal(assertRan(await me.inside('echo $A', ['--env-from', '../other.env'])), 'private\n');
});
