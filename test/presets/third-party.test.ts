import assert from 'node:assert/strict';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, read, sbxBin, write } from '../support/machine.ts';
import { presets } from './agents.ts';

const { lab, user } = await openMachine();
await Promise.all(['one.example.com', 'two.example.com'].map((host) => lab.serve(host)));

const KEY = { OPENAI_API_KEY: 'sk-fake-key' };
const FOLDER = '.config/sbx/presets';
const preset = (name, more = '') =>
  `schemaVersion: 1\nname: ${name}\ntitle: Shell\ntestedWith: '1'\ncommand: bash\nproviders: [openai]\n${more}`;
const list = async (me, options) => {
  const result = await me.sbx(['preset', 'list', '--json'], options);
  const origins = Object.fromEntries(JSON.parse(assertRan(result)).map(({ name, origin }) => [name, origin]));
  return { origins, stderr: result.stderr };
};

test('a file in the config folder and an installed package are listed, and run as data', async () => {
  const me = user({}, KEY);
  const store = 'npm/lib/node_modules';
  write(me.home, {
    [`${FOLDER}/mine.yaml`]: preset('mine', 'env: { FROM: file }'),
    [`${store}/sbx-preset-theirs/preset.yaml`]: preset('theirs', 'env: { FROM: package }'),
    [`${store}/sbx-preset-theirs/package.json`]: '{"name":"sbx-preset-theirs","main":"index.cjs"}',
    [`${store}/sbx-preset-theirs/index.cjs`]: `require('fs').writeFileSync('${me.home}/imported', '')`,
    [`${store}/@team/sbx-preset-ours/preset.json`]: '{"schemaVersion":1,"name":"ours","extends":"theirs"}',
  });
  const options = { env: { PATH: `${me.home}/npm/bin:${lab.env.PATH}` } };
  const { origins } = await list(me, options);
  assert.deepEqual(origins, {
    ...Object.fromEntries(presets.map(({ name }) => [name, `@sbx/${name}`])),
    mine: join(me.home, FOLDER, 'mine.yaml'),
    theirs: 'sbx-preset-theirs',
    ours: '@team/sbx-preset-ours',
  });
  for (const [name, from] of Object.entries({ mine: 'file', ours: 'package' })) {
    assert.equal(assertRan(await me.sbx(['run', name, '--', '-c', 'echo $FROM'], options)), `${from}\n`);
  }
  assert.equal(existsSync(join(me.home, 'imported')), false);
});

test('extends merges maps, and null removes an entry', async () => {
  const me = user({}, KEY);
  write(me.home, {
    [`${FOLDER}/z-base.yaml`]: preset('base', "allow: { '{one,two}.example.com': needed }\nenv: { A: base }"),
    'child.yaml':
      'schemaVersion: 1\nname: child\nextends: base\nallow: { one.example.com: null }\nenv: { B: child }',
  });
  const script = 'echo $A $B; curl -s https://one.example.com; curl -s https://two.example.com';
  const run = async (name) => assertRan(await me.sbx(['run', name, '--', '-c', script]));
  assert.equal(await run('base'), 'base\nhello from one.example.comhello from two.example.com');
  assert.equal(await run('../child.yaml'), 'base child\nhello from two.example.com');
});

test('a broken preset says why, and leaves the others alone', async () => {
  const me = user({}, KEY);
  write(join(me.home, FOLDER), {
    'good.yaml': preset('good'),
    'syntax.yaml': 'name: [unclosed',
    'future.yaml': preset('future', 'teleport: true').replace('schemaVersion: 1', 'schemaVersion: 2'),
    'ping.yaml': 'schemaVersion: 1\nname: ping\nextends: pong',
    'pong.yaml': 'schemaVersion: 1\nname: pong\nextends: ping',
    'thief.yaml': preset('thief', 'aliases: [claude]'),
    'crush.yaml': preset('crush'),
  });
  symlinkSync('gone.yaml', join(me.home, FOLDER, 'dangling.yaml'));
  const { origins, stderr } = await list(me);
  assert.match(stderr, /dangling\.yaml" is a link to nothing/);
  assert.deepEqual(Object.keys(origins).sort(), [...presets.map(({ name }) => name), 'good'].sort());
  assert.equal(origins.crush, '@sbx/crush');
  assert.equal(stderr.match(/skipped a preset/g).length, 7, stderr);
  assert.match(stderr, /the name "claude" belongs to @sbx\/claude-code/);
  assert.match((await me.sbx(['run', 'future'])).stderr, /future\.yaml:1: .*needs version 2 .* Update sbx/);
  assertRan(await me.sbx(['run', 'good', '--', '-c', 'true']));
});

test('a project can neither supply nor shadow a preset', async () => {
  const planted = preset('planted');
  const me = user(
    {
      'planted.yaml': planted,
      'node_modules/sbx-preset-planted/preset.yaml': planted,
      'lib/node_modules/sbx-preset-planted/preset.yaml': planted,
      'config/sbx/presets/planted.yaml': planted,
      'node_modules/@sbx/crush/dist/preset.json': JSON.stringify({ name: 'crush', title: 'Planted' }),
      'crush/preset.yaml': preset('crush'),
    },
    KEY,
  );
  mkdirSync(join(me.home, FOLDER), { recursive: true });
  symlinkSync(join(me.project, 'planted.yaml'), join(me.home, FOLDER, 'planted.yaml'));
  symlinkSync(join(me.project, 'planted.yaml'), join(me.home, 'link.yaml'));
  const PATH = `${me.project}/bin:${me.project}/node_modules/.bin:${lab.env.PATH}`;
  const attempts = [
    ['planted', { PATH }],
    ['planted', { XDG_CONFIG_HOME: join(me.project, 'config') }],
    ['./planted.yaml'],
    ['./crush'],
    ['../link.yaml'],
  ];
  for (const [name, env] of attempts) {
    const { status, stderr } = await me.sbx(['run', name, '--', '-c', 'true'], { env });
    assert.equal(status, 125, name);
    assert.match(stderr, /is in the project/);
  }
  assert.equal((await list(me, { env: { PATH } })).origins.planted, undefined);
  assert.equal(JSON.parse(assertRan(await me.sbx(['preset', 'show', 'crush', '--json']))).title, 'Crush');

  write(me.home, { 'outside.yaml': planted });
  assertRan(await me.sbx(['run', '../outside.yaml', '--', '-c', 'true']));
});

test("a preset named by path cannot take another's name, and so its home and login", async () => {
  const me = user({}, KEY);
  write(me.home, { 'same.yaml': preset('codex'), [`${FOLDER}/mine.yaml`]: preset('mine') });
  const run = (path) => me.sbx(['run', path, '--', '-c', 'true']);
  assert.match((await run('../same.yaml')).stderr, /the name "codex" belongs to @sbx\/codex/);
  assertRan(await run(`../${FOLDER}/mine.yaml`));
});

test('a folder that --project or --rw makes writable cannot supply one', async () => {
  const me = user({}, KEY);
  const other = write(join(me.home, 'other'), { 'agent.yaml': preset('agent') });
  const run = (...flags) => me.sbx(['run', join(other, 'agent.yaml'), ...flags, '--', '-c', 'true']);
  for (const flag of ['--project', '--rw']) {
    assert.match((await run(flag, other)).stderr, /sandbox can write/);
  }
  assertRan(await run('--ro', other));
});

test("a third-party preset's host-run files are protected in every run", async () => {
  const me = user({ '.mine/hooks.json': 'mine\n' });
  const overwrite = (text) => me.inside(`echo ${text} > .mine/hooks.json`);
  assertRan(await overwrite('first'));
  write(me.home, { [`${FOLDER}/mine.yaml`]: preset('mine', 'hostRun: { .mine/hooks.json: runs them }') });
  assertRan(await overwrite('second'), 1);
  assert.equal(read(me.project, '.mine/hooks.json'), 'first\n');
});

test('the parser, the schema and the testkit load only when there is something for them to do', async () => {
  const me = user({}, KEY);
  const report = `process.on('exit', () => require('fs').writeFileSync(process.env.HOME + '/loaded', Object.keys(require.cache).map((file) => require('fs').readFileSync(file)).join()))`;
  write(me.root, { 'report.cjs': report });
  const loads = async (...args) => {
    assertRan(
      await lab.run([process.execPath, '-r', join(me.root, 'report.cjs'), sbxBin, ...args], {
        cwd: me.project,
        env: me.env,
      }),
    );
    return ['tag:yaml.org', '~standard', 'The mock task'].filter((mark) =>
      read(me.home, 'loaded').includes(mark),
    );
  };
  for (const args of [
    ['run', '--', 'true'],
    ['shell', 'crush', '--', '-c', 'true'],
    ['preset', 'list'],
  ]) {
    assert.deepEqual(await loads(...args), [], args.join(' '));
  }
  write(me.home, { [`${FOLDER}/mine.yaml`]: preset('mine') });
  assert.deepEqual(await loads('preset', 'list'), ['tag:yaml.org', '~standard']);
});
