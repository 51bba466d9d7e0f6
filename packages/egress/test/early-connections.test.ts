import assert from 'node:assert/strict';
import { once } from 'node:events';
import { test } from 'node:test';
import { read, statusOf } from './lab/clients.js';
import { KEY, startIntercepted } from './lab/intercepted.js';

/** A tunnel whose client has not asked for anything yet, and the server's end of the connection that it caused. */
async function openIdleTunnel(t, upstreamIdleTime = 60_000) {
  const lab = await startIntercepted(t, undefined, (host) => ({
    allow: [`${host}/listed`],
    limits: { upstreamIdleTime },
  }));
  const accepted = [];
  lab.server.on('secureConnection', (socket) => accepted.push(socket));
  const [client, [early]] = await Promise.all([lab.open(), once(lab.server, 'secureConnection')]);
  const get = (path) => {
    client.write(`GET ${path} HTTP/1.1\r\nHost: ${lab.host}\r\nConnection: close\r\n\r\n`);
    return read(client).then(statusOf);
  };
  const closed = new Promise((resolve) => (early.destroyed ? resolve() : early.once('close', resolve)));
  return { lab, client, early, closed, accepted, get };
}

test('the server is dialled before the first request, which then uses that connection', async (t) => {
  const { lab, accepted, get } = await openIdleTunnel(t);
  assert.equal(await get('/listed'), 200);
  assert.equal(lab.seen[0].headers.authorization, `Bearer ${KEY}`);
  assert.equal(accepted.length, 1);
});

test('a refused request sends the server nothing, and the connection ends with the client', async (t) => {
  const { client, early, closed, get } = await openIdleTunnel(t);
  assert.equal(await get('/other'), 403);
  client.destroy();
  await closed;
  assert.equal(early.bytesRead, 0);
});

for (const [what, act, idleTime] of [
  ['the server has closed', (early) => early.end()],
  ['the server has spoken on', (early) => early.write('HTTP/1.1 408 Timeout\r\nContent-Length: 0\r\n\r\n')],
  ['has waited too long', () => {}, 50],
]) {
  test(`a connection that ${what} is replaced`, async (t) => {
    const { early, closed, accepted, get } = await openIdleTunnel(t, idleTime);
    act(early);
    await closed;
    assert.equal(await get('/listed'), 200);
    assert.equal(accepted.length, 2);
  });
}
