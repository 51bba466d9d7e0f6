import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { KEY } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';

const { lab, user } = await openMachine();
const echo = (request, response) => response.end(`${request.headers.authorization}`);
for (const host of [
  'api.openai.com',
  'search.test',
  'other.test',
  'bedrock-runtime.eu-west-1.amazonaws.com',
]) {
  await lab.serve(host, echo);
}
const lastRequest = () => lab.requests.at(-1);
const CHAT = 'curl -s -X POST https://api.openai.com/v1/chat/completions';

test('the key reaches its provider, and is nowhere that the sandbox or a file could show it', async () => {
  const me = user({}, { OPENAI_API_KEY: KEY });
  const session = await me.session(['--provider', 'openai']);
  const placeholder = (await session.ask('echo $OPENAI_API_KEY')).trim();
  assert.deepEqual([placeholder.slice(0, 17), placeholder.length], ['sk-sbxPlaceholder', KEY.length]);
  assert.equal(
    await session.ask(`${CHAT} -H "Authorization: Bearer $OPENAI_API_KEY"`),
    `Bearer ${'*'.repeat(KEY.length)}`,
  );
  assert.equal(lastRequest().headers.authorization, `Bearer ${KEY}`);
  assert.equal(
    await session.ask(
      `grep -rlsa 'the-real-ke[y]' /proc/[0-9]*/{environ,cmdline} /run /etc ~; grep -rls 'PRIVATE KEY' /run`,
    ),
    '',
  );
  assert.equal(await me.host(`grep -rlsa 'the-real-ke[y]' ~ /proc/[0-9]*/cmdline || true`), '');
  const outputs = [await session.end(), await me.sbx(['log', '--json'])];
  for (const flags of [['--json'], ['--env', `OPENAI_API_KEY=${KEY}`], ['--json', '--env', `OTHER=${KEY}`]]) {
    outputs.push(await me.inside('true', ['--dry-run', '--provider', 'openai', ...flags]));
  }
  for (const output of outputs) assert.doesNotMatch(assertRan(output) + output.stderr, /the-real-key/);
});

test("another account's key is dropped, and only the model's paths pass (pitfall 8)", async () => {
  const me = user({}, { OPENAI_API_KEY: KEY });
  const script = `${CHAT}'?key=theirs' -H 'Authorization: Bearer theirs' -H 'x-api-key: theirs' >/dev/null
    curl -s -o /dev/null -w '%{http_code}' -X POST https://api.openai.com/v1/files`;
  const result = await me.inside(script, ['--provider', 'openai', '--allow', '*']);
  assert.equal(assertRan(result), '403');
  assert.doesNotMatch(JSON.stringify(lastRequest()), /theirs|files/);
  assert.match(result.stderr, /--allow 'POST api\.openai\.com\/v1\/files'/);
  assert.match(assertRan(await me.sbx(['log'])), /POST api\.openai\.com\/v1\/files +refused +1/);
  assert.match(
    assertRan(await me.sbx(['why', 'POST https://api.openai.com/v1/files', '--provider', 'openai'])),
    /refused.*limited to listed/,
  );
  assert.equal(
    assertRan(await me.inside(script, ['--provider', 'openai', '--allow', 'POST api.openai.com/v1/files'])),
    '200',
  );
});

test('a secret goes to its own host only, and other hosts stay plain tunnels (pitfall 9)', async () => {
  const script = `for host in other.test search.test; do curl -s -H "Authorization: token $SEARCH_TOKEN" https://$host; echo; done
    curl -so /dev/null --cacert /run/sbx/ca-extra.pem -w '%{certs}' https://other.test | grep -ci 'issuer.*sbx [^l]'; true`;
  const result = await user({}, { SEARCH_TOKEN: 'the-real-search-token' }).inside(script, [
    '--secret',
    'SEARCH_TOKEN@search.test',
    '--allow',
    'other.test',
  ]);
  assert.match(assertRan(result), /^token sbxPlaceholder\w+\ntoken \*+\n0\n$/);
  assert.equal(lab.requests.at(-2).headers.authorization, 'token the-real-search-token');
});

test("in the user's config a secret may come from a command, which the project cannot supply", async () => {
  const me = user({ 'node_modules/.bin/vault': '#!/bin/sh\necho planted-value' });
  write(me.home, {
    'bin/vault': '#!/bin/sh\necho "from-the-vault-$1"; echo notes',
    '.config/sbx/config.yaml':
      'secret:\n  - { name: OPENAI_API_KEY, host: api.openai.com, command: vault openai }\n',
  });
  const env = { PATH: `${me.project}/node_modules/.bin:${me.home}/bin:${lab.env.PATH}` };
  assertRan(await me.inside(CHAT, ['--provider', 'openai'], { env }));
  assert.equal(lastRequest().headers.authorization, 'Bearer from-the-vault-openai');
  const failed = await me.inside('true');
  assertRan(failed, 125);
  assert.match(failed.stderr, /OPENAI_API_KEY is missing: its command failed/);
});

test("a project's config can never redirect a key, trusted or not (pitfall 9)", async () => {
  for (const config of [
    'secret: [OPENAI_API_KEY@other.test]',
    'noIntercept: [api.openai.com]',
    'env: [OPENAI_API_KEY]',
  ]) {
    const me = user({ '.sbxrc.yaml': config }, { OPENAI_API_KEY: KEY });
    for (const result of [await me.sbx(['trust', '--yes']), await me.inside('true')]) {
      assertRan(result, 125);
      assert.match(result.stderr, /\.sbxrc\.yaml:1: \w+: a project (never|cannot)/);
    }
  }
});

test('--no-intercept puts a key or AWS credentials inside, and the start line says so', async () => {
  const me = user(
    {},
    {
      OPENAI_API_KEY: KEY,
      AWS_ACCESS_KEY_ID: 'id',
      AWS_SECRET_ACCESS_KEY: 'secret',
      AWS_REGION: 'eu-west-1',
    },
  );
  const alone = await me.inside(`${CHAT} -H "Authorization: $OPENAI_API_KEY"`, [
    '--provider',
    'openai',
    '--no-intercept',
    'api.openai.com',
  ]);
  assert.equal(assertRan(alone), KEY);
  assert.match(alone.stderr, /credential is inside \(OPENAI_API_KEY\)/);

  const post =
    'curl -fs -X POST -H "Authorization: AWS4 $AWS_ACCESS_KEY_ID" https://bedrock-runtime.$AWS_REGION.amazonaws.com';
  const signed = await me.inside(`${post}/model/m/invoke`, [
    '--provider',
    'bedrock',
    '--no-intercept',
    'bedrock-runtime.eu-west-1.amazonaws.com',
  ]);
  assert.equal(assertRan(signed), 'AWS4 id');
  assert.match(signed.stderr, /credential is inside/);
});

test('a missing or malformed key is an error that does not show it', async () => {
  const cases = [
    [['--provider', 'openai'], {}, /OpenAI needs a key\. Set OPENAI_API_KEY/],
    [['--secret', 'TOKEN@search.test'], {}, /TOKEN is not set/],
    [['--secret', 'TOKEN@search.test'], { TOKEN: 'canary\nX-Other: 1' }, /TOKEN holds characters/],
    [['--secret', 'TOKEN=canary@search.test'], {}, /"TOKEN=\.\.\." is not NAME@HOST/],
    [['--secret', 'ghp_canary0123456789abcdef@search.test'], {}, /looks like a key/],
    [['--env', 'sk-canary0123456789abcdef'], {}, /looks like a key/],
    [['--secret', 'TOKEN@*.test'], { TOKEN: 'canary' }, /not a single host/],
  ];
  for (const [flags, env, message] of cases) {
    const result = await user({}, env).inside('true', flags);
    assertRan(result, 125);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /canary/);
  }
});

test("sbx's own work leaves the command's standard streams blocking", async () => {
  const me = user({ '.env': 'A=1' }, { OPENAI_API_KEY: KEY });
  const session = await me.session(['--provider', 'openai']);
  await me.host('echo A=2 > new; mv new .env');
  assertRan(await me.sbx(['allow', '203.0.113.200:81']));
  await session.ask(`${CHAT}; curl -s http://other.test; while [ -s .env ]; do sleep 0.02; done`);
  assert.equal(await session.ask('cat /proc/$$/fdinfo/[012] | grep flags | uniq'), 'flags:\t02\n');
  assertRan(await session.end());
});

describe("the key of a bundled preset's own provider", () => {
  const env = { AMP_API_KEY: KEY, AMP_COLOR: 'blue' };

  test("is neither passed nor set by a project's config, trusted or not", async () => {
    for (const entry of ['AMP_API_KEY', 'AMP_API_KEY=theirs', 'FACTORY_API_KEY', 'AMP_*']) {
      const me = user({ '.sbxrc.yaml': 'env: [AMP_COLOR]' }, env);
      assertRan(await me.sbx(['trust', '--yes']));
      write(me.project, { '.sbxrc.yaml': `env: [AMP_COLOR, "${entry}"]` });
      for (const result of [await me.sbx(['trust', '--yes']), await me.inside('env')]) {
        assertRan(result, 125);
        assert.match(result.stderr, /\.sbxrc\.yaml:1: env: a project cannot pass/);
      }
    }
  });

  test('is left out of patterns and variable files, whatever runs, and passed by name', async () => {
    const me = user({ '.env': 'FACTORY_API_KEY=other-key\nFACTORY_COLOR=red\n' }, env);
    const flags = ['--env', 'AMP_*', '--env-from', '.env', '--reveal-var', 'FACTORY_*'];
    const result = await me.inside(
      'echo "$AMP_COLOR $FACTORY_COLOR [$AMP_API_KEY$FACTORY_API_KEY]"; cat .env',
      flags,
    );
    assert.equal(assertRan(result), 'blue red []\nFACTORY_COLOR=red\n');
    assert.match(result.stderr, /not passed: AMP_API_KEY.*FACTORY_API_KEY, as a key stays outside/);
    assert.equal(assertRan(await me.inside('echo $AMP_API_KEY', ['--env', 'AMP_API_KEY'])), `${KEY}\n`);
  });
});
