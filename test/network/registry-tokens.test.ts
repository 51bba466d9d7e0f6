import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.js';

const { lab, user } = await openMachine();
const TOKEN = 'canaryToken0123456789';
const BASIC = `Basic ${Buffer.from(`me:${TOKEN}`).toString('base64')}`;

const NPM_LOGINS = {
  'a token': [`//npm.test/:_authToken=\${MY_TOKEN}`, `Bearer ${TOKEN}`],
  'a password': [`//npm.test/all/:_auth="${BASIC.slice(6)}"`, BASIC],
};

for (const [kind, [line, expected]] of Object.entries(NPM_LOGINS)) {
  test(`npm installs a private package with ${kind} that it never sees, and cannot publish`, async () => {
    const me = user({ 'package.json': '{}' }, { MY_TOKEN: TOKEN });
    write(me.home, {
      '.npmrc': `\ufeff@corp:registry=https://npm.test/all/\r\n; ours\r\n${line}\r\n`,
      'package/package.json': '{"name":"@corp/tool","version":"1.0.0"}',
    });
    await me.host('cd; tar czf tool.tgz package');
    const methods = new Set();
    await lab.serve('npm.test', ({ url, method, headers }, response) => {
      methods.add(method);
      if (headers.authorization !== expected) return response.writeHead(401).end();
      if (url.endsWith('.tgz')) return response.end(readFileSync(join(me.home, 'tool.tgz')));
      const version = {
        name: '@corp/tool',
        version: '1.0.0',
        dist: { tarball: 'https://npm.test/all/tool.tgz' },
      };
      response.end(JSON.stringify({ 'dist-tags': { latest: '1.0.0' }, versions: { '1.0.0': version } }));
    });
    const script = `npm install --loglevel error --no-audit --no-update-notifier @corp/tool >&2; echo "installed $(ls node_modules/@corp)"
      echo "tokens $( (env; cat ~/.npmrc) | grep -c -e ${TOKEN} -e ${BASIC.slice(6)})"
      curl -s -o /dev/null -w 'publish %{http_code}\n' -X PUT https://npm.test/all/@corp%2ftool`;
    const result = await me.inside(script, ['--with', 'npm']);
    assert.equal(assertRan(result), 'installed tool\ntokens 0\npublish 403\n', result.stderr);
    assert.deepEqual([...methods], ['GET']);
  });
}

test('--with opens the paths that downloads are redirected to, and no others on those hosts', async () => {
  const urls = {
    'https://storage.googleapis.com/proxy-golang-org-prod/a1-example.com:big:lib-v1.0.0.zip': 200,
    'https://storage.googleapis.com/other-bucket/file': 403,
    'https://services.gradle.org/distributions/gradle-9.0-bin.zip': 200,
    'https://github.com/gradle/gradle-distributions/releases/download/v9.0/gradle-9.0-bin.zip': 200,
    'https://github.com/someone/else': 403,
    'https://crates.io/api/v1/crates?q=serde': 200,
    'https://crates.io/api/v1/me': 403,
  };
  for (const host of new Set(Object.keys(urls).map((url) => new URL(url).host))) await lab.serve(host);
  const script = Object.keys(urls).map((url) => `curl -s -o /dev/null -w '%{url} %{http_code}\n' '${url}'`);
  const result = await user().inside(script.join('\n'), [
    '--with',
    'go',
    '--with',
    'maven',
    '--with',
    'cargo',
  ]);
  assert.deepEqual(
    assertRan(result).trim().split('\n'),
    Object.entries(urls).map((pair) => pair.join(' ')),
  );
});

test("uv's index and a git index close the public hosts, and Go's private settings come along", async () => {
  const me = user({}, { UV_DEFAULT_INDEX: 'ours=https://uv.test/simple', GOPRIVATE: 'git.test/*' });
  write(me.home, {
    '.cargo/config.toml':
      '[source.crates-io]\nreplace-with = "git"\n[source.git]\nregistry = "https://crates.test/index.git"\n',
  });
  const flags = ['--with', 'pip', '--with', 'cargo', '--with', 'go'];
  const result = await me.inside('cat ~/.config/uv/uv.toml ~/.cargo/config.toml ~/.config/go/env', flags);
  assert.match(
    assertRan(result),
    /"https:\/\/uv.test\/simple"[^]*registry = "https:\/\/crates.test\/index.git"\nGOPRIVATE=git.test\/\*/,
  );
  const plan = assertRan(await me.inside('true', [...flags, '--dry-run', '--json']));
  assert.doesNotMatch(plan, /pypi\.org|crates\.io/);
});

test('a token for a plain HTTP mirror is named as not sent', async () => {
  const me = user({}, { PIP_INDEX_URL: `http://me:${TOKEN}@pip.test/simple` });
  const result = await me.inside('cat ~/.config/pip/pip.conf', ['--with', 'pip']);
  assert.match(assertRan(result), /index-url = http:\/\/pip.test\/simple/);
  assert.match(result.stderr, /does not send your token to pip.test:80: no key goes over plain HTTP/);
});
