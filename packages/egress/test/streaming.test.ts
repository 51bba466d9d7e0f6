import assert from 'node:assert/strict';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import * as http2 from 'node:http2';
import type { Duplex } from 'node:stream';
import { test } from 'node:test';
import { connect } from 'node:tls';
import zlib from 'node:zlib';
import { bulk, slowSum } from './lab/bulk.js';
import { curl, read, statusOf } from './lab/clients.js';
import { KEY, PLACEHOLDER, startIntercepted } from './lab/intercepted.js';
import { until } from './lab/proxy.js';
import { listen } from './lab/servers.js';

const STARS = '*'.repeat(KEY.length);

test('a reply that echoes the key does not reveal it, compressed or not', async (t) => {
  const pack = {
    identity: Buffer.from,
    gzip: zlib.gzipSync,
    deflate: zlib.deflateSync,
    br: zlib.brotliCompressSync,
    zstd: Buffer.from,
  };
  const lab = await startIntercepted(t, ({ url, headers }, response) => {
    const coding = url!.slice(1) as 'gzip';
    const body = pack[coding](`<${KEY} ${headers.authorization}>`);
    response
      .writeHead(401, KEY, {
        'content-encoding': coding,
        'content-length': body.length,
        echo: KEY,
        [KEY]: '1',
      })
      .end(body);
  });
  for (const coding of ['identity', 'gzip', 'deflate', 'br']) {
    const { stdout, failed } = await lab.get(`/${coding}`, '-i', '--compressed', '-u', `git:${PLACEHOLDER}`);
    assert.ok(!failed && !stdout.includes(KEY) && stdout.includes(`echo: ${STARS}`), stdout);
    assert.match(stdout, /<\*+ Basic \*+=*>$/);
  }
  assert.equal((await lab.send({ path: '/zstd' })).statusCode, 502);
  assert.equal((await lab.send({ path: '/gzip', method: 'HEAD' })).statusCode, 401);
  assert.doesNotMatch(lab.seen[0]!.headers['accept-encoding']!, /zstd/);
});

for (const coding of ['identity', 'gzip']) {
  test(`each event is passed on before the next exists, and a split key is still masked: ${coding}`, async (t) => {
    const gzip = zlib.createGzip({ flush: zlib.constants.Z_SYNC_FLUSH });
    let stream: ServerResponse | zlib.Gzip = gzip;
    const lab = await startIntercepted(t, (_request, response) => {
      response.writeHead(200, { 'content-encoding': coding }).flushHeaders();
      if (coding === 'gzip') gzip.pipe(response);
      else stream = response;
    });
    const response = await lab.send();
    const events = coding === 'gzip' ? response.pipe(zlib.createGunzip()) : response;
    stream.write(`data: sk\n\ndata: ${KEY.slice(0, 20)}`);
    assert.equal(await read(events, /\n\n/), 'data: sk\n\n');
    stream.write(`${KEY.slice(20)}\n\n`);
    assert.equal(await read(events, /\n\n/), `data: ${STARS}\n\n`);
    stream.end('sk-');
    assert.equal(await read(events), 'sk-');
  });
}

test('100 MB go up and come down intact', async (t) => {
  const [up, down] = [bulk(100), bulk(100)];
  const lab = await startIntercepted(t, async (request, response) => {
    response.setHeader('sum', await slowSum(request));
    down.stream.pipe(response);
  });
  const [response] = await once(up.stream.pipe(await lab.begin({ method: 'PUT' })), 'response');
  assert.equal(response.headers.sum, up.sum());
  assert.equal(await slowSum(response), down.sum());
});

test('a client that leaves cancels its request, before or during the reply', async (t) => {
  let closed = 0;
  const lab = await startIntercepted(t, ({ url }, response) => {
    response.on('close', () => closed++);
    if (url === '/during') response.write('event\n');
  });
  for (const [index, path] of ['/before', '/during'].entries()) {
    const request = (await lab.begin({ path })).on('error', () => {}).end();
    await (index === 0 ? until(() => lab.seen.length) : once(request, 'response'));
    request.destroy();
    await until(() => closed > index);
  }
  assert.deepEqual(new Set(lab.reasons()), new Set(['allowed']));
});

test('a warm connection is reused, and redialled when the server drops it', async (t) => {
  let connections = 0;
  const lab = await startIntercepted(t);
  lab.server.on('connection', () => connections++);
  const secure = await lab.open();
  for (const connection of [1, 1, 2]) {
    if (connection === 2) {
      lab.server.closeAllConnections();
      // This round trip gives the proxy time to see the connection close.
      await curl('-x', lab.url, 'http://other.test/');
    }
    secure.write('GET / HTTP/1.1\r\nHost: api.test\r\n\r\n');
    assert.equal(statusOf(await read(secure, /\r\n\r\n(ok|sbx)/)), 200);
    assert.equal(connections, connection);
  }
});

test('a WebSocket gets the key, carries frames both ways and cannot echo the key', async (t) => {
  const lab = await startIntercepted(t);
  const frame = (first: number, text: string) => String.fromCharCode(first, text.length) + text;
  const fragments = (key: string) =>
    frame(0x01, key.slice(0, 9)) + frame(0x80, key.slice(9)) + frame(0x81, 'yes');
  lab.server.on('upgrade', ({ url, headers }, socket: Duplex) => {
    if (url === '/old') return socket.end('HTTP/1.1 426 Upgrade Required\r\nContent-Length: 2\r\n\r\nno');
    socket.write(
      'HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: a\r\n\r\n',
    );
    socket.write(fragments(headers.authorization!.slice('Bearer '.length)), 'latin1');
    socket.pipe(socket);
  });
  const upgrade = async (path: string) => {
    const secure = await lab.open();
    secure.write(
      `GET ${path} HTTP/1.1\r\nHost: api.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n`,
    );
    return secure;
  };
  const secure = await upgrade('/');
  assert.match(await read(secure, /\r\n\r\n/), /101 .*sec-websocket-accept: a/s);
  assert.equal(await read(secure, /yes/), fragments(STARS));
  secure.write(frame(0x81, 'ping'), 'latin1');
  assert.equal(await read(secure, /ping/), frame(0x81, 'ping'));
  assert.match(await read(await upgrade('/old')), /426 .*no$/s);
});

test('TLS is ended on a client that is an HTTP/2 stream', async (t) => {
  const lab = await startIntercepted(t);
  const server = http2.createServer().on('stream', (stream) => {
    stream.respond();
    lab.egress.acceptProxy(stream);
  });
  const session = http2
    .connect(`http://127.0.0.1:${await listen(t, server, '127.0.0.1')}`)
    .on('error', () => {});
  const socket = session.request({ ':method': 'POST' }).on('error', () => {});
  socket.write(`CONNECT ${lab.host} HTTP/1.1\r\n\r\n`);
  await read(socket, /\r\n\r\n/);
  const secure = connect({ socket, servername: 'api.test', ca: await lab.egress.authority() }).on(
    'error',
    () => {},
  );
  secure.write('GET / HTTP/1.1\r\nHost: api.test\r\nConnection: close\r\n\r\n');
  assert.match(await read(secure), /^HTTP\/1\.1 200 .*ok$/s);
  session.destroy();
});

test('a spare connection that is never used closes without a refusal', async (t) => {
  const lab = await startIntercepted(t, undefined, () => ({ limits: { handshakeTime: 1000 } }));
  assert.equal(await read(await lab.open()), '');
  assert.deepEqual(lab.reasons(), ['allowed']);
});
