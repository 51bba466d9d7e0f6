import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import { BASE, GATEWAY, GATEWAY_KEY, openGatewayMachine, SEARCH } from '../support/gateways.js';
import { assertRan, read, write } from '../support/machine.js';

const { lab, user, observe } = await openGatewayMachine();
const answer = (_request, response) => response.end('ok');
const claudeUser = (env = {}, files = {}) => user(files, { PATH: pathWith(lab, 'claude'), ...env });
const shell = (me, script, options = []) =>
  observe(() => me.sbx(['shell', 'claude', ...options, '--', '-c', script]));
const status = (label, url, more = '') =>
  `curl -s -o /dev/null -w '${label}=%{http_code}\\n' -X POST ${more} ${url};`;
const config = (corp) => ({ '.config/sbx/config.yaml': JSON.stringify({ providers: { corp } }) });

for (const [where, host, port] of [
  ["the host's loopback", '127.0.0.1', 4000],
  ['plain HTTP', 'plain.corp.example', 8080],
]) {
  test(`a gateway on ${where} gets the key on its model paths only, and the vendor is closed`, async () => {
    await lab.serve(host, answer, { port });
    const me = claudeUser({
      ANTHROPIC_BASE_URL: `http://${host}:${port}`,
      ANTHROPIC_AUTH_TOKEN: GATEWAY_KEY,
      ANTHROPIC_API_KEY: KEY,
    });
    const key = '-H "Authorization: Bearer $ANTHROPIC_AUTH_TOKEN"';
    const result = await shell(
      me,
      status('model', '$ANTHROPIC_BASE_URL/v1/messages', key) +
        status('admin', '$ANTHROPIC_BASE_URL/key/generate', key) +
        status('vendor', 'https://api.anthropic.com/v1/messages') +
        SEARCH,
    );
    assert.equal(assertRan(result), 'model=200\nadmin=403\nvendor=000\nfound=0\n');
    assert.deepEqual(result.seen, { hosts: [host], gatewayKey: [host], personalKey: [] });
  });
}

test('a key command runs outside the project, and again after a 401', async () => {
  await lab.serve('renew.corp.example', (request, response) => {
    const key = request.headers['x-api-key'];
    response.writeHead(key.endsWith('1') ? 401 : 200).end(`got ${key}\n`);
  });
  const me = claudeUser();
  const command = 'pwd >> ~/calls; echo "gateway-key-0123456789-$(wc -l < ~/calls)"';
  write(me.home, config({ like: 'anthropic', baseUrl: 'https://renew.corp.example', command }));
  const script = `curl -s -X POST -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages | tee ~/reply; ${SEARCH}`;
  const result = await shell(me, script, ['--provider', 'corp']);
  assert.match(assertRan(result), /^got .*\nfound=0\n$/);
  assert.deepEqual(
    result.posts.map(({ headers }) => headers['x-api-key']),
    ['gateway-key-0123456789-1', 'gateway-key-0123456789-2'],
  );
  assert.equal(read(me.home, 'calls'), `${me.home}\n${me.home}\n`);
});

test('a dropped header and a placeholder at another host are logged, and told once', async () => {
  await lab.serve('other.example', answer);
  const me = claudeUser({ ANTHROPIC_BASE_URL: BASE, ANTHROPIC_API_KEY: GATEWAY_KEY });
  const script =
    status('gateway', `${BASE}/v1/messages/count_tokens`, '-H "x-litellm-api-key: foreign-value"') +
    status('other', 'https://other.example/a', '-H "x-api-key: $ANTHROPIC_API_KEY"');
  const result = await shell(me, script + script, ['--allow', 'POST other.example/a']);
  assert.equal(assertRan(result), 'gateway=200\nother=200\n'.repeat(2));
  assert.deepEqual(result.seen.gatewayKey, [GATEWAY]);
  assert.equal(result.stderr.match(/dropped the header x-litellm-api-key for gw\.corp\.example/g)?.length, 1);
  assert.equal(result.stderr.match(/other\.example held the placeholder for gw\.corp\.example/g)?.length, 1);
  const log = assertRan(await me.sbx(['log']));
  assert.match(log, /dropped x-litellm-api-key/);
  assert.match(log, /held the placeholder for gw\.corp\.example/);
  assert.doesNotMatch(log + result.stderr, /foreign-value/);
});

test('a client that speaks only HTTP/2 is told of --no-intercept', async () => {
  const me = claudeUser({ ANTHROPIC_BASE_URL: BASE, ANTHROPIC_API_KEY: GATEWAY_KEY });
  const result = await shell(
    me,
    `openssl s_client -alpn h2 -proxy \${HTTPS_PROXY#http://} -connect ${GATEWAY}:443 </dev/null >/dev/null 2>&1; echo ran`,
  );
  assert.equal(assertRan(result), 'ran\n');
  assert.match(result.stderr, /needs HTTP\/2.*--no-intercept gw\.corp\.example/s);
});

test("only the user's config defines a provider, and a bad one is named", async () => {
  const corp = { like: 'anthropic', baseUrl: BASE, key: 'CORP_KEY' };
  const plan = (me, name = 'corp') => me.sbx(['run', 'claude', '--provider', name, '--dry-run']);
  const me = claudeUser({ CORP_KEY: GATEWAY_KEY });
  write(me.home, {
    '.config/sbx/config.yaml': `\ufeff# work\r\nproviders:\r\n  corp: ${JSON.stringify(corp)}\r\n`,
  });
  assert.match(assertRan(await plan(me)), /POST gw\.corp\.example\/llm\/v1\/messages/);
  assert.match((await plan(me, 'crop')).stderr, /--provider: .*corp/);
  for (const [change, message] of [
    [{ like: 'openai' }, /cannot use corp, which is like openai/],
    [{ key: GATEWAY_KEY }, /corp\.key: write the name of the variable/],
    [{ baseUrl: 'https://*.example' }, /corp\.baseUrl: it holds one of/],
    [{ headers: { 'X-Version': 1.1 } }, /X-Version: put the number in quotes/],
    [{ headers: { 'X-Key': '$UNSET' } }, /needs UNSET, which is not set/],
  ]) {
    write(me.home, config({ ...corp, ...change }));
    const result = await plan(me);
    assertRan(result, 125);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /gateway-key/);
  }
  const inProject = await plan(
    claudeUser({}, { '.sbxrc.json': JSON.stringify({ providers: { corp } }) }),
    'anthropic',
  );
  assertRan(inProject, 125);
  assert.match(inProject.stderr, /providers: a project never decides where a key goes/);
});

test('headers that --no-intercept keeps from being added are named', async () => {
  const me = claudeUser({ CORP_KEY: GATEWAY_KEY });
  write(
    me.home,
    config({ like: 'anthropic', baseUrl: BASE, key: 'CORP_KEY', headers: { 'X-Team': 'blue' } }),
  );
  const start = (...flags) =>
    me.sbx(['shell', 'claude', '--provider', 'corp', ...flags, '--', '-c', 'echo ran']);
  const [plain, unread] = [await start(), await start('--no-intercept', GATEWAY)];
  assert.equal(assertRan(plain) + assertRan(unread), 'ran\nran\n');
  assert.doesNotMatch(plain.stderr, /is not added/);
  assert.match(unread.stderr, /x-team header is not added, because --no-intercept/);
});

test('a gateway with no key, or with a command from the project, stops the run', async () => {
  const me = claudeUser(
    { ANTHROPIC_BASE_URL: BASE },
    { 'settings.json': '{ "apiKeyHelper": "touch ~/ran" }' },
  );
  const keyless = await me.sbx(['run', 'claude']);
  assertRan(keyless, 125);
  assert.match(keyless.stderr, /cannot follow it: there is no key for it/);
  const planted = await me.sbx(['run', 'claude', '--', '--settings', join(me.project, 'settings.json')]);
  assertRan(planted, 125);
  assert.match(planted.stderr, /apiKeyHelper is in .*, which lies where a sandbox can write/);
});

test("with no gateway, apiKeyHelper gives the vendor's key", async () => {
  const me = claudeUser();
  write(me.home, { key: GATEWAY_KEY, '.claude/settings.json': '{ "apiKeyHelper": "cat ~/key" }' });
  const result = await shell(
    me,
    status('model', 'https://api.anthropic.com/v1/messages/count_tokens') + SEARCH,
  );
  assert.equal(assertRan(result), 'model=200\nfound=0\n');
  assert.deepEqual(result.seen.gatewayKey, ['api.anthropic.com']);
});

test('a program that the agent would download is named when it is missing', async () => {
  const preset = {
    schemaVersion: 1,
    name: 'mine',
    extends: 'claude-code',
    programs: { seeker: 'for searching' },
  };
  const me = claudeUser({ ANTHROPIC_API_KEY: KEY });
  write(me.home, { '.config/sbx/presets/mine.json': JSON.stringify(preset), 'bin/seeker': '#!/bin/sh\n' });
  const warn = async (PATH) => (await me.sbx(['run', 'mine', '--dry-run'], { env: { PATH } })).stderr;
  assert.match(await warn(me.env.PATH), /needs seeker \(for searching\)/);
  assert.doesNotMatch(await warn(`${me.home}/bin:${me.env.PATH}`), /seeker/);
});
