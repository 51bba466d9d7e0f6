import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { Socket } from 'node:net';
import { test, type TestContext } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { relay } from '../src/index.js';
import { readIntoOwnBuffer } from '../src/tunnel/onread.js';
import { copyStream } from '../src/tunnel/relay.js';
import { bulk, slowSum } from './lab/bulk.js';
import { dial, echoes, read } from './lab/clients.js';
import { until } from './lab/proxy.js';
import { echoServer, SERVER, tcpServer } from './lab/servers.js';

async function relayed(t: TestContext, port: number) {
  const spliced: Socket[] = [];
  const front = await tcpServer(t, async (socket) => {
    spliced.push(socket, await dial(port, SERVER));
    relay(spliced[0]!, spliced[1]!);
  });
  return { client: await dial(front, SERVER), spliced };
}

test('bytes arrive intact in both directions under back-pressure, and both sockets close', async (t) => {
  const { client, spliced } = await relayed(t, await echoServer(t));
  const { stream, sum } = bulk(64);
  stream.pipe(client);
  assert.equal(await slowSum(client), sum());
  await until(() => spliced.every((socket) => socket.destroyed));
});

test('a client that does not read stops the server, and nothing piles up in between', async (t) => {
  const { spliced } = await relayed(t, await tcpServer(t, (socket) => bulk(256).stream.pipe(socket)));
  await until(() => spliced[0]?.writableLength);
  await sleep(200);
  assert.ok(spliced[0]!.writableLength <= 1024 * 1024);
});

test('a reset stays a reset, so a cut download does not look whole', async (t) => {
  const port = await tcpServer(t, (socket) => socket.once('data', () => socket.resetAndDestroy()));
  const { client } = await relayed(t, port);
  client.resume().write('go');
  assert.equal((await once(client, 'error'))[0].code, 'ECONNRESET');
});

test('a client can go on sending after the server has finished', async (t) => {
  let received: string | undefined;
  const { client } = await relayed(
    t,
    await tcpServer(t, async (socket) => (received = await read(socket.end('bye')))),
  );
  assert.equal(await read(client), 'bye');
  client.end('late');
  await until(() => received === 'late');
});

test('this version of Node lets an open socket read into a reused buffer', async (t) => {
  const socket = await dial(await echoServer(t), SERVER);
  assert.ok(await echoes(socket));
  const buffer = Buffer.alloc(4);
  readIntoOwnBuffer(
    socket,
    () => buffer,
    () => true,
  );
  socket.resume().write('pong');
  await until(() => buffer.toString() === 'pong');
});

test('a bulk transfer takes one of the large buffers, and gives it back', async (t) => {
  const source = await dial(await tcpServer(t, (socket) => bulk(32).stream.pipe(socket)), SERVER);
  const sink = await dial(await tcpServer(t, (socket) => socket.resume()), SERVER);
  const budget = { free: 1 };
  copyStream(source, sink, { bulk: budget });
  await once(source, 'end');
  assert.equal(budget.free, 0);
  await once(source.destroy(), 'close');
  assert.equal(budget.free, 1);
});
