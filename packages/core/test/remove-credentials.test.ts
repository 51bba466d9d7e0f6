import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { removeCredentials } from '../src/model/remove-credentials.js';
import { parseDataText, stringifyData } from '../src/text/data-formats.js';

const GONE = 'removed-by-sbx';
const RANDOM = 'f00dfeed0123456789abcdef';

test('what is not a credential stays', () => {
  for (const settings of [
    { env_key: 'MY_VARIABLE_NAME', bearer_token_env_var: 'TOKEN', apiKey: 'OPENAI_API_KEY' },
    {
      api_key: '$NAME',
      token: '${NAME}',
      secret: '{env:NAME}',
      password: '{file:~/p}',
      apiKey: '$(pass show a)',
    },
    { headers: { Authorization: 'Bearer ${TOKEN}', 'anthropic-beta': 'context-1m-2025-08-07' } },
    { base_url: 'https://gateway.example/v1?api-version=2024-10-21', url: 'ssh://git@example.com/a' },
    { sortKey: 'name', primary_key: 'id', headers: ['a', 'b'], key: 'ctrl+shift+f12', token: '#ff00aa' },
    { dependencies: { jsonwebtoken: '^9.0.2', 'csrf-token': '^1.0.0' } },
    { max_tokens: 1_000_000, env: { MAX_THINKING_TOKENS: '9', GOOGLE_APPLICATION_CREDENTIALS: '/a/b.json' } },
    { security: { auth: { selectedType: 'oauth-personal' } }, requires_openai_auth: true, auth: 'none' },
    { allow: ['Bash(gh auth token:*)', 'Bash(export API_KEY=*)', 'Read(./secrets/**)'] },
    { permission: { 'gh auth token': 'deny', '**/secrets/**': 'deny', pass: 'ask' } },
    { env: { SKIP_BEDROCK_AUTH: '1', SORT_KEY: 'name' }, projects: { '/a/secrets': { trust: 'trusted' } } },
    { servers: { secrets: { command: 'npx', args: ['server'] } } },
    { prompt: 'Use Bearer authentication. The password: never print it.' },
    { args: ['--token', '$TOKEN', '--no-auth', 'serve', '--auth', '--port', '1', '-e', 'GITHUB_TOKEN'] },
    { command: 'curl -H "Authorization: Bearer $TOKEN" --token "${A}" https://a:${B}@example.com' },
  ]) {
    assert.deepEqual(removeCredentials(settings), { data: settings, removed: [] });
  }
});

test('a credential goes, its place is named, and all around it stays', () => {
  for (const [settings, data, place] of [
    [{ env: { DB_PASSWORD: 'hunter2', A: 'b' } }, { env: { A: 'b' } }, 'env.DB_PASSWORD'],
    [{ env: { ACME_KEY: 'hunter2' } }, { env: {} }, 'env.ACME_KEY'],
    [{ password: 12_345_678 }, {}, 'password'],
    [{ key: RANDOM }, {}, 'key'],
    [{ headers: { 'X-Acme': RANDOM, Accept: 'a/b' } }, { headers: { Accept: 'a/b' } }, 'headers.X-Acme'],
    [{ apiKeys: { acme: 'hunter2' } }, { apiKeys: {} }, 'apiKeys.acme'],
    [{ env: [{ name: 'API_KEY', value: 'hunter2' }] }, { env: [{ name: 'API_KEY' }] }, 'env[0].value'],
    [{ a: ['--api-key', 'hunter2', '--port', '1'] }, { a: ['--api-key', GONE, '--port', '1'] }, 'a[1]'],
    [{ a: ['--api-key=hunter2'] }, { a: [`--api-key=${GONE}`] }, 'a[0]'],
    [{ 'api-key': [`gemini=AIza${RANDOM}`] }, { 'api-key': [`gemini=${GONE}`] }, 'api-key[0]'],
    [{ a: 'postgres://me:hunter2@db/x' }, { a: `postgres://me:${GONE}@db/x` }, 'a'],
    [{ a: 'https://h/?api_key=hunter2&b=1' }, { a: `https://h/?api_key=${GONE}&b=1` }, 'a'],
    [{ a: 'x --header "X-Api-Key: hunter2" y' }, { a: `x --header "X-Api-Key: ${GONE}" y` }, 'a'],
    [{ a: "PGPASSWORD='a b' psql" }, { a: `PGPASSWORD='${GONE}' psql` }, 'a'],
    [{ a: '{"Authorization": "Bearer hunter2"}' }, { a: `{"Authorization": "Bearer ${GONE}"}` }, 'a'],
    [{ a: { [`ghp_${RANDOM}`]: 1 } }, { a: {} }, `a.${GONE}`],
    [{ env: { HTTPS_PROXY: 'http://proxy.example' } }, { env: {} }, 'env.HTTPS_PROXY'],
  ]) {
    assert.deepEqual(removeCredentials(settings), { data, removed: [place] });
  }
});

test('a token is found at any depth in any format, and a second pass finds nothing', async () => {
  const word = fc.stringMatching(/^[a-d]{1,6}$/);
  const step = fc.tuple(fc.boolean(), word, word);
  const prefix = fc.constantFrom(
    'sk-',
    'ghp_',
    'AIza',
    'Bearer ',
    'TOKEN=',
    'run --password ',
    'https://h?key=',
  );
  const format = fc.constantFrom('json', 'toml', 'yaml');
  await fc.assert(
    fc.asyncProperty(fc.array(step, { maxLength: 5 }), prefix, format, async (steps, before, as) => {
      const bury = (leaf) => ({
        top: steps.reduce(
          (inner, [isList, key, other]) => (isList ? [other, inner] : { [key]: inner, other }),
          [leaf],
        ),
      });
      const parsed = await parseDataText(await stringifyData(bury(before + RANDOM), as), as, { exact: true });
      const { data, removed } = removeCredentials(parsed);
      const kept = /^(sk-|ghp_|AIza)$/.test(before) ? '' : before;
      assert.deepEqual(await parseDataText(await stringifyData(data, as), as), bury(kept + GONE));
      assert.equal(removed.length, 1);
      assert.deepEqual(removeCredentials(data), { data, removed: [] });
    }),
    { seed: 13, numRuns: 200 },
  );
});

test('data changes only where a removal is named', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => {
      const settings = JSON.parse(JSON.stringify(value));
      const { data, removed } = removeCredentials(settings);
      assert.equal(JSON.stringify(data) === JSON.stringify(settings), removed.length === 0);
    }),
    { seed: 13, numRuns: 300 },
  );
});
