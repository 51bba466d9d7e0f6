import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createEgress, RuleError } from '../src/index.js';
import { injectSecrets } from '../src/secrets/inject.js';
import { curl, exchange, read } from './lab/clients.js';
import { KEY, PLACEHOLDER, startIntercepted } from './lab/intercepted.js';
import { policyOf, startProxy } from './lab/proxy.js';
import { webServer } from './lab/servers.js';

const basic = (pair: string) => `Basic ${Buffer.from(pair).toString('base64')}`;

test('a placeholder is swapped in every scheme, and nothing foreign rides along with it (pitfall 8)', () => {
  const secrets = [
    { host: 'a.test', value: 'KEY', placeholder: 'ph', header: 'x-own' },
    { host: 'a.test', value: 'TWO', placeholder: 'p2' },
  ];
  const fallback = 'x-own: KEY';
  const rows = [
    ['Authorization', 'bearer ph', 'Authorization: bearer KEY'],
    ['authorization', 'token p2', 'authorization: token TWO'],
    ['authorization', 'Token token="ph"', 'authorization: Token token="KEY"'],
    ['authorization', basic('git:ph'), `authorization: ${basic('git:KEY')}`],
    ['authorization', basic('ph:x-oauth-basic'), `authorization: ${basic('KEY:x-oauth-basic')}`],
    ['authorization', basic('ph:foreign'), `authorization: ${basic('KEY:')}`],
    ['authorization', basic('ghp_foreignforeignforeign:ph'), `authorization: ${basic('x-access-token:KEY')}`],
    ['authorization', 'Bearer foreign, ph', fallback],
    ['x-goog-api-key', 'ph', 'x-goog-api-key: KEY'],
    ['x-shop-key', 'ph', 'x-shop-key: KEY'],
    ['X_Api_Key', 'foreign', fallback],
    ['x-own', 'foreign', fallback],
    ['cookie', 'session=foreign; t=ph', 'cookie: t=KEY'],
    ['user-agent', 'ph', `user-agent: ph\n${fallback}`],
    ['idempotency-key', 'ph', `idempotency-key: ph\n${fallback}`],
  ] as const;
  for (const [name, value, expected] of rows) {
    const { headers } = injectSecrets({ headers: [[name, value]], query: '' }, secrets, true);
    assert.equal(headers.map((header) => header.join(': ')).join('\n'), expected);
  }
  const query = '?alt=sse&key=ph&%6Bey=foreign&access_token=foreign&a=1;key=foreign&q=ph+%2b';
  assert.equal(injectSecrets({ headers: [], query }, secrets, true).query, '?alt=sse&key=KEY&q=ph+%2b');
});

test('the server gets our key and no other, on listed paths only (pitfall 8)', async (t) => {
  const lab = await startIntercepted(t, undefined, (host) => ({ allow: [`POST ${host}/v1/messages`] }));
  await lab.get(
    '/v1/messages?key=foreign',
    '-d',
    '{}',
    '-H',
    `x-api-key: ${PLACEHOLDER}`,
    '-u',
    'foreign:foreign',
    '-b',
    'a=foreign',
  );
  await lab.get('/v1/messages', '-d', '{}', '-H', 'x-api-key: foreign');
  assert.match(
    (await lab.get('/v1/files', '-d', '{}')).stdout,
    /To allow it: --allow 'POST api\.test:\d+\/v1\/files'/,
  );
  assert.match((await lab.get('/v1/files/../messages', '-d', '{}')).stdout, /dot segment/);
  assert.deepEqual(
    lab.seen.map(({ headers }) => [headers['x-api-key'], headers.authorization]),
    [
      [KEY, undefined],
      [undefined, `Bearer ${KEY}`],
    ],
  );
  assert.doesNotMatch(JSON.stringify(lab.seen), /foreign/);
  assert.ok(!JSON.stringify(lab.decisions).includes(KEY));
});

test('a key goes to its own host only, even after a redirect or under another Host (pitfall 9)', async (t) => {
  const other = await webServer(t, { name: 'other.test' });
  const location = `https://other.test:${other.port}/`;
  const lab = await startIntercepted(
    t,
    (_request, response) => response.writeHead(307, { location }).end(),
    () => ({ allow: ['*:*'] }),
  );
  assert.equal((await lab.get('/', '-kL', '-H', `x-api-key: ${PLACEHOLDER}`)).stdout, 'ok');
  assert.deepEqual(
    [lab.seen[0]!.headers['x-api-key'], other.seen[0]!.headers['x-api-key']],
    [KEY, PLACEHOLDER],
  );
  assert.match((await lab.get('/', '-H', 'Host: other.test')).stdout, /another host/);
  assert.match((await lab.get('/', '--request-target', location)).stdout, /another host/);
  assert.equal(lab.seen.length, 1);
});

test('a key is not sent to a server whose certificate fails, nor over plain HTTP', async (t) => {
  const untrusted = await startIntercepted(t, undefined, () => ({
    environment: { NODE_EXTRA_CA_CERTS: '/missing' },
  }));
  assert.match((await untrusted.get('/', '-i')).stdout, /502 .*UNABLE_TO_VERIFY|502 .*SELF_SIGNED/);
  const misnamed = await startIntercepted(t, undefined, (host) => ({
    allow: ['*:*'],
    secrets: [{ host: `x${host}`, value: KEY, placeholder: PLACEHOLDER }],
  }));
  assert.match((await curl('-kx', misnamed.url, `https://x${misnamed.host}/`)).stdout, /ALTNAME/);
  assert.deepEqual([untrusted.seen, misnamed.seen], [[], []]);

  const { port, seen } = await webServer(t);
  const proxy = await startProxy(t, {
    allow: ['*:*'],
    secrets: [{ host: `a.test:${port}`, value: KEY, placeholder: PLACEHOLDER }],
  });
  for (const mode of ['-x', '-px']) {
    await curl(mode, proxy.url, '-H', `x-api-key: ${PLACEHOLDER}`, `http://a.test:${port}/`);
  }
  assert.equal(seen.length, 2);
  assert.doesNotMatch(JSON.stringify(seen), /sk-fake/);
});

test('an https URL in absolute form goes on over TLS, with the key', async (t) => {
  const lab = await startIntercepted(t);
  assert.match(await exchange(lab, `GET https://${lab.host}/ HTTP/1.1\r\n\r\n`), /200 .*ok$/s);
  assert.equal(lab.seen[0]!.headers.authorization, `Bearer ${KEY}`);
});

test('without a secret the client keeps its own credentials, and path rules still apply', async (t) => {
  const lab = await startIntercepted(t, undefined, (host) => ({ allow: [`${host}/ok`], secrets: [] }));
  assert.equal(await read(await lab.send({ path: '/ok', headers: { authorization: 'Bearer own' } })), 'ok');
  assert.equal((await lab.send({ path: '/no' })).statusCode, 403);
  assert.equal(lab.seen[0]!.headers.authorization, 'Bearer own');
});

test('a noIntercept host keeps its own certificate and gets no key', async (t) => {
  const lab = await startIntercepted(t, undefined, (host) => ({
    allow: [`${host}/ok`],
    noIntercept: ['api.test'],
  }));
  assert.equal(await lab.egress.authority(), undefined);
  assert.equal((await lab.get('/other')).stdout, 'ok');
  assert.equal(lab.seen[0]!.headers.authorization, undefined);
});

test('a bad secret is refused without showing its value', () => {
  for (const secret of [
    { host: '*.a.test', value: KEY },
    { host: 'a.test', value: `${KEY}\r\nx: y` },
  ]) {
    const create = () => createEgress({ policy: policyOf({}), secrets: [{ ...secret, placeholder: 'ph' }] });
    assert.throws(create, (error) => error instanceof RuleError && !error.message.includes(KEY));
  }
});
