import assert from 'node:assert/strict';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { test } from 'node:test';
import { curl, dial, exchange, read, statusOf } from './lab/clients.js';
import { startProxy } from './lab/proxy.js';
import { SERVER, tcpServer, webServer } from './lab/servers.js';

const ANY = { allow: ['a.test:*'] };
const reply = (body) => `HTTP/1.1 200 OK\r\nContent-Length: ${body.length}\r\n\r\n${body}`;
const ask = (port, path = '/') => `GET http://a.test:${port}${path} HTTP/1.1\r\n\r\n`;

test('a body reaches the server as a body, whatever its method and framing (pitfall 6)', async (t) => {
  const { port, seen } = await webServer(t, {
    serve: async (request, response) => response.end(`[${await text(request)}]`),
  });
  const proxy = await startProxy(t, ANY);
  const body = 'GET /smuggled HTTP/1.1\r\nHost: a.test\r\n\r\n';
  const framings = [
    `Content-Length: ${body.length}\r\n\r\n${body}`,
    `Connection: content-length\r\nContent-Length: ${body.length}\r\n\r\n${body}`,
    `Transfer-Encoding: chunked\r\n\r\n${body.length.toString(16)}\r\n${body}\r\n0\r\n\r\n`,
  ];
  for (const method of ['GET', 'DELETE', 'OPTIONS', 'POST', 'PROPFIND']) {
    for (const framing of framings) {
      const answer = await exchange(proxy, `${method} http://a.test:${port}/ HTTP/1.1\r\n${framing}`);
      assert.ok(answer.endsWith(`[${body}]`), `${method} ${framing}`);
    }
  }
  assert.deepEqual(new Set(seen.map(({ url }) => url)), new Set(['/']));
});

test('a request without a body is never sent in chunks', async (t) => {
  const { port, seen } = await webServer(t);
  const proxy = await startProxy(t, ANY);
  for (const method of ['GET', 'POST']) await exchange(proxy, ask(port).replace('GET', method));
  assert.deepEqual(
    seen.map(({ headers }) => [headers['content-length'], headers['transfer-encoding']]),
    [
      [undefined, undefined],
      ['0', undefined],
    ],
  );
});

test('headers keep their bytes and their repeats in both directions, as without the proxy', async (t) => {
  const proxy = await startProxy(t, ANY);
  const name = Buffer.from('café.txt').toString('latin1');
  const bodies = { 'Content-Length: 2': 'hi', 'Transfer-Encoding: chunked': '2\r\nhi\r\n0\r\n\r\n' };
  for (const [framing, body] of Object.entries(bodies)) {
    const port = await tcpServer(t, async (socket) => {
      const [given] = /content-disposition: .*/.exec(await read(socket, /\r\n\r\n/))!;
      const headers = `${given}\r\nset-cookie: a=1\r\nset-cookie: b=2\r\n`;
      socket.end(
        `HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n${framing}\r\n${headers}\r\n${body}`,
        'latin1',
      );
    });
    const request = Buffer.from(ask(port).replace('\r\n', `\r\ncontent-disposition: ${name}\r\n`), 'latin1');
    const direct = await read((await dial(port, SERVER)).end(request));
    const headersOf = (answer) => answer.match(/^(content-disposition|set-cookie): .*/gm);
    assert.equal(headersOf(direct).length, 3);
    assert.deepEqual(headersOf(await exchange(proxy, request)), headersOf(direct));
  }
});

test('bytes that a server sends between requests are never taken for a reply', async (t) => {
  const sockets = [];
  const port = await tcpServer(t, (socket) => {
    sockets.push(socket.on('data', () => socket.write(reply(`connection ${sockets.length}.`))));
  });
  const client = await dial((await startProxy(t, ANY)).port);
  client.write(ask(port));
  assert.match(await read(client, /connection \d\./), /connection 1/);
  sockets[0].write(reply('stray.'));
  await once(sockets[0], 'end');
  client.write(ask(port));
  assert.match(await read(client, /(connection \d|stray)\./), /connection 2/);
});

test('a reply that comes before the whole body arrives, and so does the next one', async (t) => {
  const { port } = await webServer(t, { serve: (request, response) => response.end(`${request.url}.`) });
  const client = await dial((await startProxy(t, ANY)).port);
  client.write(`POST http://a.test:${port}/first HTTP/1.1\r\nContent-Length: 8\r\n\r\nhalf`);
  assert.equal(statusOf(await read(client, /\/first\./)), 200);
  client.write(`more${ask(port, '/second')}`);
  assert.equal(statusOf(await read(client, /\/second\./)), 200);
});

test('a switch of protocols that nobody asked for gives a 502', async (t) => {
  const proxy = await startProxy(t, ANY);
  for (const headers of ['', 'Connection: upgrade\r\nUpgrade: h2c\r\n']) {
    const port = await tcpServer(t, (socket) =>
      socket.once('data', () => socket.write(`HTTP/1.1 101 Switching\r\n${headers}\r\n`)),
    );
    assert.equal(statusOf((await curl('-ix', proxy.url, `http://a.test:${port}/`)).stdout), 502);
  }
});
