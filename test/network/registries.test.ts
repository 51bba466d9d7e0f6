import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathWith } from '../support/agents.js';
import { assertRan, GIT_INIT, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();

test(
  "npm install works with --with npm against the user's own Verdaccio, and not without",
  needs('verdaccio', 'node'),
  async () => {
    const me = user({ 'package.json': '{}' });
    const address = lab.resolve('npm.company.test', '10.9.8.7');
    const registry = 'http://npm.company.test:4873/';
    write(me.home, {
      'verdaccio.yaml': `storage: ./storage\npackages: { '**': { access: $all, publish: $all } }\nlisten: ${address}:4873\n`,
      '.npmrc': `registry=${registry}\n//npm.company.test:4873/:_authToken=canary\n`,
      'library/package.json': '{"name":"tiny-library","version":"1.0.0"}',
      'library/index.js': 'console.log("installed")',
    });
    lab.spawn(['verdaccio', '-c', join(me.home, 'verdaccio.yaml')], {
      env: { PATH: pathWith(lab, 'node', 'verdaccio') },
      stdio: 'ignore',
    });
    await lab.waitForPort(address, 4873);
    await me.host('cd ~/library; npm publish --silent');

    const install = `npm install --silent --no-audit --fetch-retries=0 tiny-library && node -e 'require("tiny-library")'`;
    assertRan(await me.inside(`export npm_config_registry=${registry}; ${install}`), 1);
    const result = await me.inside(`${install}; ls ~/.npm | grep cache; grep -c canary ~/.npmrc; true`, [
      '--with',
      'npm',
    ]);
    assert.equal(assertRan(result), 'installed\n_cacache\n0\n');
    assert.match(
      result.stderr,
      /--with npm opens the npm registry; anyone with an account there can also publish/,
    );

    await me.host('rm -r node_modules package-lock.json; echo registry=https://planted.test/ > .npmrc');
    const session = await me.session();
    await me.host('rm .npmrc');
    assertRan(await me.sbx(['allow', '--with', 'npm']));
    assert.equal(await session.ask(install), 'installed\n');
    await session.end();
  },
);

test('git clone over HTTPS works with --with github, and gets a token that it never sees', async () => {
  const me = user({}, { GH_TOKEN: 'ghp_theRealToken0123456789' });
  await me.host(`mkdir ~/source; cd ~/source; echo hi > a.txt; ${GIT_INIT}; git update-server-info`);
  await lab.serve('github.com', ({ url, headers }, response) => {
    const [, owner, path] = /^\/(\w+)\/repo\.git\/([^?]*)/.exec(url);
    const password = Buffer.from(headers.authorization?.replace('Basic ', '') ?? '', 'base64')
      .toString()
      .split(':')[1];
    if (owner === 'private' && password !== me.env.GH_TOKEN) {
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const file = join(me.home, 'source/.git', path);
    return existsSync(file) ? response.end(readFileSync(file)) : response.writeHead(404).end();
  });
  const clone = (remote) => `git clone -q ${remote}/repo.git /tmp/copy && cat /tmp/copy/a.txt`;
  assertRan(await me.inside(clone('https://github.com/public')), 128);
  assert.equal(assertRan(await me.inside(clone('git@github.com:public'), ['--with', 'github'])), 'hi\n');
  assertRan(await me.inside(clone('https://github.com/private'), ['--with', 'github']), 128);
  assert.equal(
    assertRan(await me.inside(clone('https://github.com/private'), ['--secret', 'GH_TOKEN@github.com'])),
    'hi\n',
  );
});

test("each toolchain takes the user's mirror, without its password, or else the public hosts", async () => {
  const me = user();
  const allowed = async () => {
    const flags = ['pip', 'cargo', 'go', 'maven'].flatMap((name) => ['--with', name]);
    const plan = assertRan(
      await me.inside('true', [...flags, '--dry-run', '--json'], { env: { PIP_INDEX_URL: undefined } }),
    );
    assert.doesNotMatch(plan, /canary/);
    return [
      ...new Set(JSON.parse(plan).policy.network.allow.map(({ rule }) => /^(?:\S+ )?([^/]+)/.exec(rule)[1])),
    ];
  };
  const defaults = await allowed();
  for (const host of ['index.crates.io', 'proxy.golang.org', 'repo.maven.apache.org']) {
    assert.ok(defaults.includes(host), host);
  }
  write(me.home, {
    '.config/pip/pip.conf':
      '[global]\nindex-url = https://me:canary@pip.test/simple\nextra-index-url = https://more.test/simple\n',
    '.cargo/config.toml':
      '[source.crates-io]\nreplace-with = "ours"\n[source.ours]\nregistry = "sparse+https://cargo.test:8443/index/"\n',
    '.config/go/env': 'GOPROXY=https://go.test,direct\n',
    '.m2/settings.xml':
      '<settings><mirrors><mirror><mirrorOf>*</mirrorOf><url>https://maven.test/m2</url></mirror></mirrors></settings>',
  });
  assert.deepEqual(await allowed(), [
    'pip.test',
    'more.test',
    'cargo.test:8443',
    'go.test',
    'maven.test',
    'services.gradle.org',
    'github.com',
    'release-assets.githubusercontent.com',
  ]);
  assert.match(
    assertRan(await me.inside('cat ~/.config/pip/pip.conf', ['--with', 'pip'])),
    /^index-url = https:\/\/me:sbxPlaceholder\w+@pip\.test\/simple$/m,
  );
});

test("Yarn's name for npm's default registry is open only when that is the registry", async () => {
  const verdict = async (env) => {
    const { stdout } = await user({}, env).sbx(['why', 'registry.yarnpkg.com', '--with', 'npm', '--json']);
    return JSON.parse(stdout).verdict;
  };
  const mirrored = { npm_config_registry: 'https://mirror.test/' };
  assert.deepEqual(await Promise.all([verdict({}), verdict(mirrored)]), ['allowed', 'refused']);
});
