import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, checkout, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
await serveProvider(lab, { hosts: ['openrouter.ai'], command: 'echo done > out.txt' });
await lab.serve('docs.test');

const tarballs = write(join(lab.root, 'tarballs'), { '.keep': '' });
const pack = (...args) =>
  execFileSync('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', tarballs, ...args], {
    cwd: checkout,
  });
pack('--workspaces');
const installed = user({ 'package.json': '{"type":"module"}' });
await installed.host(`npm install --silent --offline ${tarballs}/*.tgz`);

test('the packed packages run an agent from elsewhere', needs('crush'), async () => {
  const me = user(
    {},
    { PATH: `${installed.project}/node_modules/.bin:${pathWith(lab, 'crush')}`, OPENROUTER_API_KEY: KEY },
  );
  assert.ok((await me.host('sbx-crush run -q go')).includes(finalReply));
  assert.equal(await me.host('sbx-run run -- cat out.txt'), 'done\n');
  const names = JSON.parse(await me.host('sbx preset list --json')).map(({ name }) => name);
  assert.deepEqual(names, readdirSync(join(checkout, 'presets')));
});

test('a copy of sbx in the project is read-only inside', async () => {
  const script =
    'for path in node_modules/@sbx/cli/dist/cli.cjs node_modules/@sbx/new free.txt; do touch $path 2>/dev/null && echo $path; done';
  assert.equal(await installed.host(`npx --offline sbx run -- sh -c '${script}'`), 'free.txt\n');
});

test('the library is typed, plans, runs several sandboxes at once and throws typed errors', async () => {
  const program = `import { plan, run, SbxError, type RunResult } from '@sbx/core';
    const command = ['curl', '-s', 'https://docs.test'];
    const results: RunResult[] = await Promise.all([['docs.test'], []].map((allow) => run({ command, allow, stdio: 'capture' })));
    const stopper = new AbortController();
    const stopped = await run({ command: ['sh', '-c', 'curl -s docs.test; sleep 100'], stdio: 'capture', signal: stopper.signal, onDecision: () => stopper.abort() });
    const error = await run({ command, allow: ['a b!'] }).catch((thrown: unknown) => thrown instanceof SbxError && thrown.code);
    const planned = await plan({ preset: 'claude', env: ['DB_PASSWORD=hunter2'] });
    const agent = JSON.stringify(planned).includes('hunter2') ? { name: 'a given value is shown' } : planned.agent;
    console.log(JSON.stringify([results.map((each) => [each.stdout, each.refusals.length]), stopped.status, error, agent?.name]));`;
  write(installed.project, { 'program.ts': program });
  const types = `--strict --module nodenext --target es2022 --types node --typeRoots ${checkout}/node_modules/@types`;
  await installed.host(`${checkout}/node_modules/.bin/tsc ${types} program.ts`);
  const result = await lab.run([process.execPath, 'program.js'], {
    cwd: installed.project,
    env: installed.env,
  });
  assert.deepEqual(JSON.parse(assertRan(result)), [
    [
      ['hello from docs.test', 0],
      ['', 1],
    ],
    143,
    'bad-input',
    'claude-code',
  ]);
  assert.equal(result.stderr, '');
});

test('the root package, which a git install packs, runs by itself', async () => {
  pack();
  const me = user();
  await me.host(
    `npm install --silent --offline --ignore-scripts --global --prefix ~/prefix ${tarballs}/sbx-[0-9]*.tgz`,
  );
  assert.equal(await me.host('~/prefix/bin/sbx shell crush -- -c "echo \\$CRUSH_DISABLE_METRICS"'), '1\n');
});

test("scripts/sbx runs from the caller's folder, with standard input intact", async () => {
  const me = user();
  assert.equal(
    await me.host(`echo hi | ${checkout}/scripts/sbx run -- sh -c 'pwd; cat'`),
    `${me.project}\nhi\n`,
  );
});
