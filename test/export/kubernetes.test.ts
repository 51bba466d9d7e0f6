import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, read, snapshot, write } from '../support/machine.js';
import { containersOf, exportBatch, SHOP } from './kubernetes-files.js';

const { user } = await openMachine();
const task = (name, more = {}) => ({ name, prompt: 'Do it.', ...more });
const tasks = [task('lint')];

test('each Secret and volume goes only to the containers that need it', async () => {
  const repos = [SHOP, 'https://other.test:8443/blog.git'];
  const flags = ['--git-secret', 'forge.test=forge', '--git-secret', 'OTHER.test:8443=other'];
  const result = await exportBatch(user(), { tasks: [task('lint', { repos })] }, flags);
  assertRan(result);
  assert.deepEqual(
    result.tasks.map(({ repo }) => repo),
    repos,
  );
  for (const [index, secret] of ['forge', 'other'].entries()) {
    const { clone, agent, publish } = containersOf(result.jobs[index]);
    const secretsOf = (each) => [...new Set(JSON.stringify(each).match(/(?<=[rR]ef":{"name":")\w+/g))];
    assert.deepEqual([clone, agent, publish].map(secretsOf), [[secret], ['model'], [secret]]);
    const writable = ({ volumeMounts }) =>
      volumeMounts.filter(({ readOnly }) => !readOnly).map(({ name }) => name);
    assert.deepEqual(writable(agent), ['work', 'result', 'agent-home', 'agent-tmp']);
    assert.ok(!publish.volumeMounts.some(({ name }) => /work|agent/.test(name)));
  }
});

test('limits become resources and a deadline, and tasks with other limits get a Job of their own', async () => {
  const batch = {
    ...{ memory: '1.5G', timeout: '10m', pids: 200, maxTokens: 5000 },
    tasks: [task('a'), task('big', { memory: '8G', cpus: 0.5 }), task('b', { timeout: '1h' })],
  };
  const result = await exportBatch(user(), batch, ['--git-secret', 'forge', '--jobs', '7', '--retries', '0']);
  assertRan(result);
  const facts = result.jobs.map((job) => {
    const { completions, parallelism, backoffLimitPerIndex, template } = job.spec;
    const { resources, command } = containersOf(job).agent;
    return [
      completions,
      parallelism,
      backoffLimitPerIndex,
      template.spec.activeDeadlineSeconds,
      resources.limits,
      command[1],
    ];
  });
  assert.deepEqual(facts, [
    [2, 7, 0, 5400, { memory: '1536Mi' }, '--nproc=200'],
    [1, 7, 0, 2400, { memory: '8192Mi', cpu: '0.5' }, '--nproc=200'],
  ]);
  assert.deepEqual(result.tasks[1].settings, [{ timeout: '10m', maxTokens: 5000 }, { timeout: '1h' }]);
  assert.match(result.stderr, /there are 2 Jobs/);
});

test('an export holds no secret and no path of the user, and says what stays behind', async () => {
  const me = user({}, { ANTHROPIC_API_KEY: 'hush-hush-hush-key', PASSED: 'hush-passed' });
  write(me.home, { 'hosts.txt': 'listed.test\n', '.config/sbx/config.yaml': 'deny: [mine.test]' });
  const env = [
    'MY_TOKEN=hush',
    'DB=postgres://me:hush@db.test/x',
    'COPY=a hush-hush-hush-key',
    'PASSED',
    'MODE=fast',
  ];
  const result = await exportBatch(me, { env, allowFrom: 'hosts.txt', allow: 'own.test', tasks });
  assertRan(result);
  const text = JSON.stringify(snapshot(join(me.project, 'job'))) + result.stderr;
  assert.doesNotMatch(text, /hush/);
  assert.ok(!text.includes(me.root));
  assert.deepEqual(result.tasks[0].settings, [
    { allow: ['listed.test', 'own.test'], env: ['MY_TOKEN', 'DB', 'COPY', 'PASSED', 'MODE=fast'] },
  ]);
  assert.match(
    result.stderr,
    /your own config file[^]*without a timeout[^]*env MY_TOKEN looks like a secret/,
  );
});

test('the image gets each agent, even when the base has another', async () => {
  const me = user();
  assertRan(
    await exportBatch(me, {
      tasks: [task('a'), task('b', { preset: 'codex' }), task('c', { preset: 'claude' })],
    }),
  );
  const installs = read(me.project, 'job/Dockerfile').match(/^RUN .*npm install.*/gm);
  assert.equal(installs.length, 3);
  assert.match(
    installs.join('\n'),
    /base-claude-code .*claude-code@\d.*\n.*base-codex .*codex@\d.*\n.*@sbx\/cli@\d/,
  );
});

const REFUSED = [
  [{ repo: '.' }, /tasks\.yaml:3.*a pod cannot reach .* HTTPS URL/],
  [{ repo: 'git@forge.test:shop.git' }, /takes HTTPS/],
  [{ repo: 'http://forge.test/shop.git' }, /takes HTTPS/],
  [{ repo: 'https://hush@forge.test/shop.git' }, /may be a token/],
  [{ repo: 'https://me:hush@forge.test/shop.git' }, /holds a password/],
  [{ rw: '/srv' }, /tasks\.yaml:\d.*rw: a pod has none of your files/],
  [{ pids: 20 }, /pids: in a pod it counts sbx too/],
  [{ hostPort: 5432 }, /loopback/],
  [{ backend: 'docker' }, /backend: it has no meaning in a pod/],
  [{ provider: 'ollama' }, /not a built-in, hosted provider/],
  [{ secret: [{ name: 'A', host: 'a.test', command: 'echo hush' }] }, /runs no command/],
  [{ preset: 'nonesuch' }, /no preset is named/],
  [{ tasks: [task('a', { prompt: 'Use hush-hush-hush-key.' })] }, /value of ANTHROPIC_API_KEY/],
  [{ tasks: [task('a', { prompt: '<'.repeat(50_000) })] }, /"a" takes .* a ConfigMap has room for/],
  [{ tasks: [task('a'), task('b', { repo: 'https://other.test/b' })] }, /Give HOST=NAME for each/],
  [{}, /no Secret holds a token for forge\.test/, []],
  [{}, /no task is on the host/, ['--git-secret', 'other.test=forge']],
  [{}, /Use two Secrets/, ['--git-secret', 'model']],
  [{}, /not its content/, ['--git-secret', 'forge', '--key-secret', 'sk-or-v1-hush0123456789abcdef0123']],
  [{}, /not an image name/, ['--git-secret', 'forge', '--tag', 'a\nb']],
];

test('what a pod cannot do is refused with its place and a fix, and nothing is written', async () => {
  const me = user({}, { ANTHROPIC_API_KEY: 'hush-hush-hush-key' });
  for (const [batch, message, flags] of REFUSED) {
    const result = await exportBatch(me, { ...batch, tasks: batch.tasks ?? tasks }, flags);
    assertRan(result, 125);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /hush/);
  }
  assert.ok(!existsSync(join(me.project, 'job')));
});

test('a list too long for its ConfigMaps is refused', async () => {
  const repos = Array.from({ length: 100 }, (_, index) => `https://forge.test/${index}.git`);
  const result = await exportBatch(user(), { tasks: [task('a', { prompt: 'x'.repeat(99_000), repos })] });
  assertRan(result, 125);
  assert.match(result.stderr, /only 80 of the 100 tasks fit.*Split the file/);
});

test("a project's file needs trust, and no file is replaced without --force", async () => {
  const { sbx } = user({ 'tasks.yaml': JSON.stringify({ preset: 'crush', repo: SHOP, tasks }) });
  const args =
    'export kubernetes tasks.yaml --out job --tag agents --key-secret model --git-secret forge'.split(' ');
  assert.match((await sbx(args)).stderr, /is not trusted/);
  assertRan(await sbx(['trust', 'tasks.yaml', '--yes']));
  assertRan(await sbx(args));
  assert.match((await sbx(args)).stderr, /already has job\.yaml, Dockerfile.*--force/);
});
