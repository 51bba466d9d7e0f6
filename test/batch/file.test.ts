import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, test } from 'node:test';
import fc from 'fast-check';
import { readHost } from '#core/host/host.js';
import { readBatchFile } from '../../packages/cli/src/commands/batch/read-file.ts';
import { checkout, read } from '../support/machine.ts';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'sbx-batch-')));
after(() => rmSync(home, { recursive: true }));
const host = readHost({ cwd: home, environment: { HOME: home } });

function readTasks(text) {
  writeFileSync(join(home, 'tasks.yaml'), text);
  return readBatchFile('tasks.yaml', host).tasks;
}
const withTask = (fields) => `preset: pi\ntasks:\n  - { name: a, prompt: b }\n  - { ${fields} }\n`;

test('a task takes what it does not set from the top, and repos spreads it', () => {
  const tasks =
    readTasks(`preset: pi\ncheck: make\nmaxTokens: 5\nrepos: [git@host.test:a/shop.git, https://host.test/b/shop]
tasks:\n  - { name: all, prompt: x }\n  - { name: 12, prompt: y, repo: ~/own, check: z, preset: crush, maxTokens: 9 }`);
  assert.deepEqual(
    tasks.map(({ id, preset, repo, check, settings }) => [
      id.replace(/-\w{8}$/, ''),
      preset,
      repo,
      check,
      settings,
    ]),
    [
      ['all@shop', 'pi', 'git@host.test:a/shop.git', 'make', [{ maxTokens: 5 }, {}]],
      ['all@shop', 'pi', 'https://host.test/b/shop', 'make', [{ maxTokens: 5 }, {}]],
      ['12', 'crush', join(home, 'own'), 'z', [{ maxTokens: 5 }, { maxTokens: 9 }]],
    ],
  );
  assert.notEqual(tasks[0].id, tasks[1].id);
});

test('each fault is refused with its line', () => {
  const repo = (value) => `name: c, prompt: b, repo: '${value}'`;
  for (const [fields, message] of [
    ['name: A, prompt: b', /name: "A" is also the name at tasks\.yaml:3\./],
    ...['-f', 'a/b', 'a..b', 'a.lock', 'a b', 'a@b', 'a'.repeat(64)].map((name) => [
      `name: '${name}', prompt: b`,
      /cannot name a branch/,
    ]),
    ['name: c', /prompt: it is missing/],
    ['name: c, promt: b', /Did you mean prompt\?/],
    ['name: c, prompt: [b]', /expected text/],
    [`name: c, prompt: ${'b'.repeat(100_001)}`, /over the limit of 100 kB/],
    ['name: c, prompt: b, timeout: soon', /timeout: "soon"/],
    ['name: c, prompt: b, git: push', /no place in a batch/],
    ['name: c, prompt: b, preset: ./mine.yaml', /not the name of an installed preset/],
    ['name: c, prompt: b, repos: [x, ./x]', /listed twice/],
    ['name: c, prompt: b, repos: [x], repo: y', /not both/],
    [repo('https://me:hunter2@host.test/x'), /^(?!.*hunter2).*holds a password/],
    ...['--upload-pack=x', 'ext::sh -c x', 'ssh://-oProxyCommand=x/y', 'me@-host:x', 'file:///x'].map(
      (url) => [repo(url), /is not a repository/],
    ),
  ]) {
    assert.throws(
      () => readTasks(withTask(fields)),
      (error) => error.message.startsWith('tasks.yaml:4: ') && message.test(error.message),
      fields.slice(0, 80),
    );
  }
  const repos = Array.from({ length: 5001 }, (_, index) => `h:${index}`);
  assert.throws(
    () => readTasks(`repos: [${repos}]\n${withTask('name: c, prompt: b')}`),
    /limit of 10000 tasks/,
  );
  assert.throws(() => readTasks(`version: 2\n${withTask('')}`), /:1: version: this sbx reads version 1/);
});

test('any name is refused or is a branch to git, and any prompt arrives whole', () => {
  const name = fc.string({ unit: fc.constantFrom(...'aB1.-_/@ ~', '.lock'), maxLength: 5 });
  const prompt = fc.string({ unit: 'grapheme' }).map((text) => `x${text}`);
  fc.assert(
    fc.property(name, prompt, (name, prompt) => {
      let task;
      try {
        [task] = readTasks(JSON.stringify({ preset: 'pi', tasks: [{ name, prompt }] }));
      } catch (error) {
        return assert.match(error.message, /^tasks\.yaml:1: tasks\.name: /);
      }
      assert.equal(task.prompt, prompt);
      execFileSync('git', ['check-ref-format', `refs/heads/sbx/${task.name}`]);
    }),
    { seed: 22, numRuns: 150 },
  );
});

test('the JSON Schema has the keys that the reader takes', () => {
  const { properties } = JSON.parse(read(checkout, 'packages/core/dist/batch.schema.json'));
  const keys = Object.keys(properties.tasks.items.properties);
  for (const key of ['name', 'prompt', 'repos', 'check', 'maxTokens']) assert.ok(keys.includes(key), key);
  for (const key of keys.filter((each) => !['name', 'prompt'].includes(each))) {
    assert.ok(key in properties, key);
    assert.throws(
      () => readTasks(withTask(`name: c, prompt: b, ${key}: [[{}]]`)),
      (error) => !/no such key|no place/.test(error.message),
      key,
    );
  }
  assert.equal(keys.includes('git'), false);
});
