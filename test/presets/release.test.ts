import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { before, describe, test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { catalogueOf } from '../../packages/core/src/preset/catalogue-of.ts';
import { assertRan, checkout, GIT_INIT, openMachine, read, write } from '../support/machine.ts';
import { needs, toolBin } from '../support/tools.ts';
import { presets } from './agents.ts';

const { lab, user } = await openMachine();
const REGISTRY = '127.0.0.1:4873';
const NPMRC = `registry=http://${REGISTRY}/\nupdate-notifier=false\naudit=false\nfund=false\n`;
const SLOW = { timeout: 240_000 };

async function startRegistry() {
  const config = {
    storage: './storage',
    uplinks: {},
    packages: { '**': { access: '$all', publish: '$all' } },
    web: { enable: false },
    log: { type: 'stdout', level: 'error' },
  };
  const folder = write(join(lab.root, 'registry'), { 'config.yaml': JSON.stringify(config) });
  const verdaccio = [join(toolBin('node'), 'node'), join(toolBin('verdaccio'), 'verdaccio')];
  lab.spawn([...verdaccio, '--config', 'config.yaml', '--listen', REGISTRY], {
    cwd: folder,
    stdio: 'ignore',
  });
  await lab.waitForPort('127.0.0.1', 4873);
}

/** Releases from a copy, because the script builds and Lerna wants a clean work tree. */
async function release() {
  const maintainer = user();
  const listing = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: checkout,
  });
  for (const file of String(listing)
    .split('\0')
    .filter((each) => each && existsSync(join(checkout, each)))) {
    cpSync(join(checkout, file), join(maintainer.project, file));
  }
  write(maintainer.home, { '.npmrc': `${NPMRC}//${REGISTRY}/:_authToken=anyone\n` });
  await maintainer.host(GIT_INIT);
  mkdirSync(join(maintainer.project, 'node_modules'));
  for (const name of readdirSync(join(checkout, 'node_modules')).filter(
    (each) => each !== '@sbx' && each !== '.cache',
  )) {
    symlinkSync(join(checkout, 'node_modules', name), join(maintainer.project, 'node_modules', name));
  }
  await maintainer.host('scripts/release --yes', { ...SLOW, env: { NX_DAEMON: 'false' } });
}

/** Someone with an empty folder, an empty cache and Crush. */
function newcomer() {
  const me = user(
    {},
    { PATH: `${toolBin('crush')}:${lab.env.PATH}`, OPENROUTER_API_KEY: 'sk-or-v1-fake-key' },
  );
  write(me.home, { '.npmrc': NPMRC });
  return me;
}

const bytesIn = (folder) =>
  readdirSync(folder, { recursive: true }).reduce((sum, path) => sum + lstatSync(join(folder, path)).size, 0);

describe('the published packages', needs('verdaccio', 'node', 'crush', 'git', 'tmux'), () => {
  before(async () => {
    await serveProvider(lab, { hosts: ['openrouter.ai'], command: 'expr 40 + 2 > answer.txt' });
    await Promise.all([startRegistry(), release()]);
  });

  test('are all there, each with a README', () => {
    const storage = join(lab.root, 'registry/storage/@sbx');
    const names = [...readdirSync(join(checkout, 'packages')), ...presets.map(({ name }) => name)];
    assert.deepEqual(readdirSync(storage).sort(), names.sort());
    for (const name of names) {
      const tarball = readdirSync(join(storage, name)).find((file) => file.endsWith('.tgz'));
      assert.match(
        String(execFileSync('tar', ['tzf', join(storage, name, tarball)])),
        /^package\/README\.md$/m,
      );
    }
  });

  test('npx @sbx/crush does a task, and installs under 3 MB', async (t) => {
    const me = newcomer();
    await me.host('npx --yes @sbx/crush run --quiet "do the task"', SLOW);
    assert.equal(read(me.project, 'answer.txt'), '42\n');
    const bytes = bytesIn(join(me.home, '.npm/_npx'));
    t.diagnostic(`${bytes} bytes installed`);
    assert.ok(bytes > 100_000 && bytes < 3_000_000, `${bytes} bytes`);
  });

  test('npx runs every preset', async () => {
    const me = newcomer();
    // One install for all, and then the choice of command that npx makes from each package's own manifest.
    await me.host(
      `npm init --yes && npm install ${presets.map(({ name }) => `@sbx/${name}`).join(' ')}`,
      SLOW,
    );
    for (const preset of presets) {
      const { name, command, providers } = preset;
      // The real agents have their own tests. This stand-in shows that the package starts its agent's command.
      const { variable, program } = preset.unpack ?? {};
      const unpack = program ? `[ -z "$${variable}" ] || install -D "$0" "$${variable}/${program}"` : '';
      const bin = write(join(me.home, name), {
        [command]: `#!/bin/sh\n${unpack}\necho ${command} >${name}.txt`,
      });
      const key = catalogueOf(preset)[providers[0]].keys[0];
      const model = JSON.stringify(preset).includes('{model}') ? '--model any' : '';
      const line = `PATH=${bin}:$PATH ${key}=github_pat_fake npx --no -- @sbx/${name} --provider ${providers[0]} ${model}`;
      await me.host(line);
      assert.equal(read(me.project, `${name}.txt`), `${command}\n`);
    }
  });

  test('npx @sbx/cli lists every preset, and tests one', async () => {
    const me = newcomer();
    const listed = JSON.parse(await me.host('npx --yes @sbx/cli preset list --json', SLOW));
    assert.deepEqual(
      listed.map(({ origin }) => origin),
      presets.map(({ name }) => `@sbx/${name}`),
    );
    assert.match(await me.host('npx --yes @sbx/cli preset test crush', SLOW), /conforms\.$/m);
  });

  test('a preset works when installed globally, and so does one made by new', async () => {
    const me = newcomer();
    await me.sbx(['preset', 'new', 'helper']).then(assertRan);
    await me.host(
      'npm pack ./helper && npm install --global --prefix ~/npm @sbx/crush ./sbx-preset-helper-*.tgz',
      SLOW,
    );
    assert.match(await me.host('~/npm/bin/sbx-crush -- --version'), /crush version/);
    const bin = write(join(me.home, 'bin'), { helper: '#!/bin/sh\necho helped' });
    assert.equal(await me.host(`PATH=${bin}:$PATH OPENAI_API_KEY=sk-fake ~/npm/bin/sbx-helper`), 'helped\n');
  });
});
