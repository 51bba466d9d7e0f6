import assert from 'node:assert/strict';
import { test } from 'node:test';
import { dial, echoes, exchange, read, statusOf, tunnel } from './lab/clients.js';
import { startProxy, until } from './lab/proxy.js';
import { echoServer, SERVER, tcpServer, webServer } from './lab/servers.js';

test('2,000 tunnels work at once', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const open = [];
  while (open.length < 2000) {
    open.push(...(await Promise.all(Array.from({ length: 200 }, () => tunnel(proxy, `a.test:${port}`)))));
  }
  assert.ok((await Promise.all(open.map(({ socket }) => echoes(socket)))).every(Boolean));
});

test('a connection over the limit gets a 503, until another one closes', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'], limits: { connections: 1 } });
  const { socket } = await tunnel(proxy, `a.test:${port}`);
  assert.match((await tunnel(proxy, `a.test:${port}`)).line, /503 .*1 open connections/);
  socket.destroy();
  await until(async () => (await tunnel(proxy, `a.test:${port}`)).status === 200);
});

test('a head over 64 KiB gets a 431', async (t) => {
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const port = await tcpServer(t, (socket) =>
    socket.once('data', () => socket.end('HTTP/1.1 200 OK\r\n\r\n')).on('end', () => socket.end()),
  );
  for (const line of [`CONNECT a.test:${port}`, `GET http://a.test:${port}/`]) {
    const send = async (size: number) =>
      statusOf(await exchange(proxy, `${line} HTTP/1.1\r\nX: ${'x'.repeat(size)}\r\n\r\n`));
    assert.deepEqual([await send(60_000), await send(70_000)], [200, 431]);
  }
});

test('a slow handshake is ended, but an open tunnel may be silent for ever', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'], limits: { handshakeTime: 400 } });
  const silent = await tunnel(proxy, `a.test:${port}`);
  const starts = [
    '',
    'CONNECT a',
    'GET http://a.test/ HTTP/1.1\r\n',
    '\x05\x01\x00',
    `CONNECT a.test:${port} HTTP/1.1\r\n\r\n\x16\x03`,
  ];
  const replies = await Promise.all(
    starts.map(async (start) => {
      const socket = await dial(proxy.port);
      socket.write(start);
      return read(socket);
    }),
  );
  assert.deepEqual(replies.slice(1, 3).map(statusOf), [408, 408]);
  assert.equal(proxy.reasons().filter((reason) => reason === 'limit').length, 3);
  assert.ok(await echoes(silent.socket));
});

test('too many pipelined requests end the connection', async (t) => {
  const { port } = await webServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const send = (count: number) =>
    exchange(proxy, `GET http://a.test:${port}/ HTTP/1.1\r\n\r\n`.repeat(count));
  assert.equal((await send(32)).match(/200 OK/g)?.length, 32);
  assert.match(await send(1000), /503 .*32 pipelined requests/);
});

test('lookups that hang cannot pile up', async (t) => {
  const port = await echoServer(t);
  let answer: ((addresses: string[]) => void) | undefined;
  const lookup = () => new Promise<string[]>((resolve) => (answer = resolve));
  const proxy = await startProxy(t, { allow: ['*:*'], lookup, limits: { pendingLookups: 1 } });
  const waiting = tunnel(proxy, `a.test:${port}`);
  await until(() => answer);
  assert.equal((await tunnel(proxy, `b.test:${port}`)).status, 503);
  answer!([SERVER]);
  assert.equal((await waiting).status, 200);
});

test('a flood of decisions is counted, and cannot hide a new host', async (t) => {
  const proxy = await startProxy(t, { limits: { decisionBurst: 3, decisionsPerSecond: 0 } });
  for (const host of [...Array(20).fill('a.test'), 'b.test']) {
    assert.equal((await tunnel(proxy, `${host}:1`)).status, 403);
  }
  await proxy.egress.close();
  assert.deepEqual(proxy.decisions.map(({ host }) => host).filter(Boolean), [
    ...Array(4).fill('a.test'),
    'b.test',
  ]);
  assert.equal(
    proxy.decisions.reduce((sum, { detail = '0' }) => sum + parseInt(detail), 0),
    16,
  );
});
