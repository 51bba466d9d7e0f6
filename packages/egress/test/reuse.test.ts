import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { rehearseRequest } from '../src/warm-up/rehearse.js';
import { KEY, PLACEHOLDER, startIntercepted } from './lab/intercepted.js';
import { webServer } from './lab/servers.js';

const LONG_IDLE = { limits: { upstreamIdleTime: 60_000 } };
const tellPort = (request, response) => response.end(String(request.socket.remotePort));

/** Each call is a new client. It returns the port that the server saw. */
const portSeen = async (lab, ...args) => (await lab.get('/', ...args)).stdout;

test('the next client takes over a connection to the server, and gets its key', async (t) => {
  const lab = await startIntercepted(t, tellPort, () => LONG_IDLE);
  lab.egress.warmUp();
  const first = await portSeen(lab);
  assert.match(first, /^\d+$/);
  assert.equal(await portSeen(lab, '-H', `authorization: Bearer ${PLACEHOLDER}`), first);
  assert.equal(lab.seen[1].headers.authorization, `Bearer ${KEY}`);
});

test('a connection is not taken over after a change of rules', async (t) => {
  const lab = await startIntercepted(t, tellPort, () => LONG_IDLE);
  const first = await portSeen(lab);
  // This round trip gives the proxy time to see the first client leave.
  await lab.open();
  lab.egress.update({ allow: [{ rule: lab.host, source: 'test' }], deny: [], exclude: [] });
  const second = await portSeen(lab);
  assert.match(second, /^\d+$/);
  assert.notEqual(second, first);
});

test('a connection never serves another port of its host', async (t) => {
  const other = await webServer(t, { name: 'api.test' });
  const otherHost = `api.test:${other.port}`;
  const lab = await startIntercepted(t, tellPort, (host) => ({
    ...LONG_IDLE,
    allow: [host, `${otherHost}/*`],
  }));
  await portSeen(lab);
  await lab.get('/', `https://${otherHost}/there`);
  assert.deepEqual(
    other.seen.map(({ url, headers }) => [url, headers.authorization]),
    [['/there', undefined]],
  );
  assert.deepEqual(
    lab.seen.map(({ url }) => url),
    ['/', '/'],
  );
});

test('a connection that a client logged in with NTLM is not taken over', async (t) => {
  const lab = await startIntercepted(t, tellPort, (host) => ({
    ...LONG_IDLE,
    allow: [`${host}/*`],
    secrets: [],
  }));
  const first = await portSeen(lab);
  assert.equal(await portSeen(lab, '-H', 'authorization: NTLM TlRMTVNTUAAD'), first);
  assert.notEqual(await portSeen(lab), first);
});

test('a connection that nobody takes over is closed', { timeout: 30_000 }, async (t) => {
  const lab = await startIntercepted(t, tellPort);
  lab.server.keepAliveTimeout = 0;
  const closed = once(lab.server, 'secureConnection').then(([socket]) => once(socket, 'close'));
  assert.match(await portSeen(lab), /^\d+$/);
  await closed;
});

test('the rehearsed request gets its reply, in a namespace with no route out', async () => {
  assert.match(await rehearseRequest(), /^HTTP\/1\.1 200 OK\r\n.*\r\ndata: \{\}\n\n\r\n0\r\n\r\n$/s);
});
