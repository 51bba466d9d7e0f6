import assert from 'node:assert/strict';
import { once } from 'node:events';
import { get } from 'node:http';
import { test } from 'node:test';
import { bulk, slowSum } from './lab/bulk.js';
import { curl, dial, echoes, exchange, read, statusOf } from './lab/clients.js';
import { startProxy } from './lab/proxy.js';
import { echoServer, tcpServer, webServer } from './lab/servers.js';

test('every request on a connection is judged, and Host is rebuilt from the URL (pitfall 6)', async (t) => {
  const { port, seen } = await webServer(t);
  const proxy = await startProxy(t, { allow: [`GET a.test:${port}/ok*`] });
  const ask = (host: string, path: string) =>
    `GET http://${host}:${port}${path} HTTP/1.1\r\nHost: b.test\r\nProxy-Authorization: x\r\nConnection: x-hop\r\nX-Hop: 1\r\nX-HTTP-Method-Override: PUT\r\n\r\n`;
  const replies = await exchange(
    proxy,
    ask('A.test', '/ok?q=1') + ask('b.test', '/ok') + ask('a.test', '/no') + ask('a.test', '/ok2'),
  );
  assert.deepEqual(replies.match(/(?<=HTTP\/1\.1 )\d+/g), ['200', '403', '403', '200']);
  assert.deepEqual(
    seen.map(({ url }) => url),
    ['/ok?q=1', '/ok2'],
  );
  assert.deepEqual({ ...seen[0]!.headers }, { host: `a.test:${port}`, connection: 'keep-alive' });
  assert.deepEqual(
    proxy.decisions.map(({ path }) => path),
    ['/ok', '/ok', '/no', '/ok2'],
  );
});

test('doubtful framing is refused, and nothing after it is read as a request (pitfall 6)', async (t) => {
  const { port, seen } = await webServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const line = `POST http://a.test:${port}/ HTTP/1.1\r\n`;
  const post = (headers: string, start = line) =>
    exchange(proxy, `${start}${headers}\r\n\r\n0\r\n\r\n${line}\r\n`);
  const doubtful = [
    'Content-Length: 5\r\nTransfer-Encoding: chunked',
    'Content-Length: 5\r\nContent-Length: 5',
    'Content-Length: +5',
    'Transfer-Encoding: gzip, chunked',
    'Transfer-Encoding : chunked',
    'X: 1\r\n Content-Length: 5',
    'Host: a\r\nHost: b\r\nContent-Length: 5',
  ];
  for (const headers of doubtful) assert.equal(statusOf(await post(headers)), 400, headers);
  assert.equal(statusOf(await post('Transfer-Encoding: chunked', line.replace('1.1', '1.0'))), 400);
  assert.equal(statusOf(await post('Content-Length: 5', 'POST / HTTP/1.1\r\n')), 400);
  assert.equal(seen.length, 0);
  assert.equal(statusOf(await post('Transfer-Encoding: chunked')), 200);
  assert.equal(seen.length, 2);
});

test('a refusal of plain HTTP has a text body', async (t) => {
  const proxy = await startProxy(t, {});
  const { stdout } = await curl('-x', proxy.url, 'http://a.test/');
  assert.equal(stdout, 'sbx refused a.test:80. No rule allows it. To allow it: --allow a.test:80\n');
});

test('an offer to upgrade to h2c is ignored, and the body still arrives', async (t) => {
  const { port, seen } = await webServer(t, { serve: (request, response) => request.pipe(response) });
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const offer = 'Connection: Upgrade\r\nUpgrade: h2c\r\nContent-Length: 4';
  assert.match(
    await exchange(proxy, `POST http://a.test:${port}/ HTTP/1.1\r\n${offer}\r\n\r\nbody`),
    /200 .*body/s,
  );
  assert.equal(seen[0]!.headers.upgrade, undefined);
});

test('path rules hold inside a tunnel that carries plain HTTP, as fetch sends it', async (t) => {
  const { port } = await webServer(t);
  const proxy = await startProxy(t, { allow: [`a.test:${port}/ok`] });
  assert.equal((await curl('-px', proxy.url, `http://a.test:${port}/ok`)).stdout, 'ok');
  assert.match((await curl('-px', proxy.url, `http://a.test:${port}/no`)).stdout, /limited to listed/);
});

test('CONNECT may follow a plain request', async (t) => {
  const [{ port }, echo] = [await webServer(t), await echoServer(t)];
  const socket = await dial((await startProxy(t, { allow: ['a.test:*'] })).port);
  socket.write(`GET http://a.test:${port}/ HTTP/1.1\r\n\r\n`);
  await read(socket, /\r\nok/);
  socket.write(`CONNECT a.test:${echo} HTTP/1.1\r\n\r\n`);
  assert.equal(statusOf(await read(socket, /\r\n\r\n/)), 200);
  assert.ok(await echoes(socket));
});

test('a body that ends with its connection reaches a slow reader whole', async (t) => {
  for (const framing of ['', `Content-Length: ${8 << 20}\r\n`]) {
    const { stream, sum } = bulk(8);
    const port = await tcpServer(t, (socket) =>
      socket.once('data', () => {
        socket.write(`HTTP/1.1 200 OK\r\nConnection: close\r\n${framing}\r\n`);
        stream.pipe(socket);
      }),
    );
    const proxy = await startProxy(t, { allow: ['a.test:*'] });
    const [response] = await once(
      get({ host: '127.0.0.1', port: proxy.port, path: `http://a.test:${port}/` }),
      'response',
    );
    assert.equal(await slowSum(response), sum());
  }
});

test('a broken server gives a 502, and one that stops mid-body gives a cut reply', async (t) => {
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const ask = async (reply: string) => {
    const port = await tcpServer(t, (socket) => socket.once('data', () => socket.end(reply)));
    return curl('-ix', proxy.url, `http://a.test:${port}/`);
  };
  assert.equal(statusOf((await ask('nonsense\r\n\r\n')).stdout), 502);
  assert.equal(statusOf((await ask('')).stdout), 502);
  assert.ok((await ask('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n')).failed);
  assert.ok(!(await ask('HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n')).failed);
});
