import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { KEY, startIntercepted } from './lab/intercepted.js';
import { policyOf, startProxy, until } from './lab/proxy.js';
import { SERVER, tcpServer, webServer } from './lab/servers.js';

const PATIENT = { unclaimedTime: 60_000, upstreamIdleTime: 60_000 };

/** A proxy that has dialled ahead, and the server's ends of its connections. */
async function dialAhead(t, setup = () => ({})) {
  const lab = await startIntercepted(t, undefined, (host) => ({ limits: PATIENT, ...setup(host) }));
  const accepted = [];
  lab.server.on('secureConnection', (socket) => accepted.push(socket));
  lab.egress.warmUp({ dial: lab.host });
  await until(() => accepted.length === 2);
  return { ...lab, accepted };
}

const allClosed = (sockets) => until(() => sockets.every((socket) => socket.destroyed));

test('two clients at once use the connections that were dialled ahead, and a third gets its own', async (t) => {
  const lab = await dialAhead(t);
  assert.deepEqual(
    lab.decisions.map(({ action, host, detail }) => [action, host, detail]),
    [['allow', 'api.test', 'dialled ahead']],
  );
  assert.deepEqual(
    lab.accepted.map(({ bytesRead }) => bytesRead),
    [0, 0],
  );
  const keptOpen = { headers: { connection: 'keep-alive' } };
  await Promise.all([lab.send(keptOpen), lab.send(keptOpen)]);
  assert.equal(lab.accepted.length, 2);
  await lab.send();
  assert.equal(lab.accepted.length, 3);
  assert.deepEqual(
    lab.seen.map(({ headers }) => headers.authorization),
    Array(3).fill(`Bearer ${KEY}`),
  );
});

test('a refused request sends nothing on them', async (t) => {
  const lab = await dialAhead(t, (host) => ({ allow: [`${host}/listed`] }));
  assert.equal((await lab.send({ path: '/other' })).statusCode, 403);
  assert.ok(lab.accepted.every(({ bytesRead }) => bytesRead === 0));
  assert.equal((await lab.send({ path: '/listed' })).statusCode, 200);
  assert.equal(lab.accepted.length, 2);
});

test('they are closed with the proxy', async (t) => {
  const lab = await dialAhead(t);
  await lab.egress.close();
  await allClosed(lab.accepted);
  assert.deepEqual(lab.seen, []);
});

for (const [what, act, unclaimedTime = 60_000] of [
  ['the server has closed', (socket) => socket.end()],
  ['the server has spoken on', (socket) => socket.write('HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n')],
  ['nobody has claimed in time', () => {}, 200],
]) {
  test(`those that ${what} are replaced`, async (t) => {
    const lab = await dialAhead(t, () => ({ limits: { ...PATIENT, unclaimedTime } }));
    lab.accepted.forEach(act);
    await allClosed(lab.accepted);
    assert.equal((await lab.send()).statusCode, 200);
    assert.equal(lab.accepted.length, 3);
  });
}

test('they never serve an address that the rules have refused since', async (t) => {
  const OTHER = '203.0.113.11';
  const lab = await dialAhead(t, () => ({ names: { 'api.test': [SERVER, OTHER] } }));
  const other = await webServer(t, { name: 'api.test', host: OTHER, port: lab.server.address().port });
  lab.egress.update(policyOf({ allow: [lab.host], deny: [SERVER] }));
  assert.equal((await lab.send()).statusCode, 200);
  assert.deepEqual([lab.seen.length, other.seen.length], [0, 1]);
});

test('they never serve an address that the name no longer has', async (t) => {
  const OTHER = '203.0.113.11';
  const names = { 'api.test': [SERVER] };
  const lab = await dialAhead(t, () => ({ names }));
  const other = await webServer(t, { name: 'api.test', host: OTHER, port: lab.server.address().port });
  names['api.test'] = [OTHER];
  // Past the second for which an answer is remembered.
  await sleep(1100);
  assert.equal((await lab.send()).statusCode, 200);
  assert.deepEqual([lab.seen.length, other.seen.length], [0, 1]);
  assert.ok(lab.accepted.every(({ destroyed }) => !destroyed));
});

test('a rule that refuses their host closes them', async (t) => {
  const lab = await dialAhead(t);
  lab.egress.update(policyOf({ allow: [lab.host, 'other.test'] }));
  assert.equal((await lab.send()).statusCode, 200);
  assert.equal(lab.accepted.length, 2);
  lab.egress.update(policyOf({ allow: [lab.host], deny: ['api.test'] }));
  await allClosed(lab.accepted);
});

test('a rule that refuses their host ends a handshake that is under way', async (t) => {
  const accepted = [];
  const host = `api.test:${await tcpServer(t, (socket) => accepted.push(socket.resume().on('end', () => socket.end())))}`;
  const secrets = [{ host, value: KEY, placeholder: 'placeholder' }];
  const { egress } = await startProxy(t, { allow: [host], secrets });
  egress.warmUp({ dial: host });
  await until(() => accepted.filter(({ bytesRead }) => bytesRead > 0).length === 2);
  egress.update(policyOf({ deny: ['api.test'] }));
  await allClosed(accepted);
});

test('they never serve another port of the host', async (t) => {
  const other = await webServer(t, { name: 'api.test' });
  const otherHost = `api.test:${other.port}`;
  const lab = await dialAhead(t, (host) => ({
    allow: [host, otherHost],
    secrets: [host, otherHost].map((each) => ({ host: each, value: KEY, placeholder: 'placeholder' })),
  }));
  assert.equal((await lab.get('/', `https://${otherHost}/there`)).stdout, 'okok');
  assert.deepEqual(
    [lab.seen, other.seen].map((seen) => seen.map(({ url }) => url)),
    [['/'], ['/there']],
  );
});

test('a host that is unlisted or has no secret is not looked up, and nobody is asked', async (t) => {
  const asked = [];
  const lab = await startIntercepted(t, undefined, (host) => ({
    allow: [host, 'plain.test'],
    secrets: [host, 'unlisted.test'].map((each) => ({ host: each, value: KEY, placeholder: 'placeholder' })),
    onUnlisted: async (target) => void asked.push(target),
  }));
  const dialled = once(lab.server, 'secureConnection');
  for (const dial of ['unlisted.test', 'plain.test', 'no host', lab.host]) lab.egress.warmUp({ dial });
  await dialled;
  assert.deepEqual(
    [lab.lookups, asked, lab.decisions.map(({ host }) => host)],
    [['api.test'], [], ['api.test']],
  );
});
