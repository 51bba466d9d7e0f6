import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import * as http2 from 'node:http2';
import { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { test } from 'node:test';
import { raceAddresses } from '../src/dial/race.js';
import { createEgress } from '../src/index.js';
import { curl, dial, echoes, exchange, read, statusOf, tunnel } from './lab/clients.js';
import { clientHello, records } from './lab/hello.js';
import { policyOf, startProxy, until } from './lab/proxy.js';
import { echoServer, listen, SERVER, tcpServer, webServer } from './lab/servers.js';

test('a refused name gets a 403 that explains itself, and is never looked up (pitfall 7)', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: [`*.a.test:${port}`] });
  assert.ok(await echoes((await tunnel(proxy, `X.a.test.:${port}`)).socket));
  assert.equal(
    (await tunnel(proxy, `a.test:${port}`)).line,
    `HTTP/1.1 403 sbx refused a.test:${port}. The rule *.a.test:${port} covers subdomains only. To allow it: --allow a.test:${port}`,
  );
  assert.deepEqual(proxy.lookups, ['x.a.test']);
});

test('a NUL or other stray byte in a host is refused before any lookup (pitfall 2)', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['*.a.test:*'] });
  for (const host of [
    'b.test\0.a.test',
    'b.test%00.a.test',
    'b.test#.a.test',
    'b.test\t.a.test',
    'b.test@x.a.test',
  ]) {
    assert.equal((await tunnel(proxy, `${host}:${port}`)).status, 400);
  }
  assert.deepEqual(proxy.lookups, []);
  assert.equal((await tunnel(proxy, `b.test.a.test:${port}`)).status, 200);
});

test('a name that resolves to a private, own or denied address is not dialled (pitfall 4)', async (t) => {
  const port = await echoServer(t, '127.0.0.1');
  const own = await echoServer(t);
  const names = { 'lo.test': ['::ffff:127.0.0.1'], 'denied.test': ['198.51.100.1'] };
  const proxy = await startProxy(t, {
    allow: ['*:*'],
    deny: ['198.51.100.0/24'],
    names,
    ownAddresses: () => [SERVER],
  });
  assert.match(
    (await tunnel(proxy, `lo.test:${port}`)).line,
    /403 .* 127\.0\.0\.1.* --allow-private lo\.test/,
  );
  await tunnel(proxy, `own.test:${own}`);
  await tunnel(proxy, `denied.test:${own}`);
  assert.deepEqual(proxy.reasons(), ['private-address', 'private-address', 'denied']);

  proxy.egress.update(
    policyOf({ allow: [{ rule: 'lo.test:*', source: 'test', private: true }, 'own.test:*', `${SERVER}:*`] }),
  );
  assert.ok(await echoes((await tunnel(proxy, `lo.test:${port}`)).socket));
  assert.ok(await echoes((await tunnel(proxy, `own.test:${own}`)).socket));
});

test('of several addresses, only checked ones are tried, and the one that answers is logged', async (t) => {
  const port = await echoServer(t, '0.0.0.0');
  const proxy = await startProxy(t, {
    allow: ['a.test:*'],
    names: { 'a.test': ['127.0.0.1', '2001:db8::1', SERVER] },
  });
  assert.ok(await echoes((await tunnel(proxy, `a.test:${port}`)).socket));
  assert.equal(proxy.decisions[0]?.address, SERVER);
});

test('a slow address is not abandoned when the next attempt starts', async () => {
  const sockets: Socket[] = [];
  const open = () => sockets[sockets.push(new Socket()) - 1]!;
  const owner = Object.assign(new EventEmitter(), { destroyed: false });
  const race = raceAddresses([SERVER, '2001:db8::1'], 1, { owner, timeLimit: 30_000, open });
  await until(() => sockets.length === 2);
  sockets[0]!.emit('connect');
  assert.equal((await race).address, SERVER);
  assert.deepEqual(
    sockets.map(({ destroyed }) => destroyed),
    [false, true],
  );
});

test('a failed lookup and a closed port are errors, with status 502', async (t) => {
  const proxy = await startProxy(t, { allow: ['*:*'], names: { 'gone.test': [] } });
  assert.equal((await tunnel(proxy, 'gone.test:1')).status, 502);
  assert.match((await tunnel(proxy, 'a.test:1')).line, /502 .*ECONNREFUSED/);
  assert.deepEqual(proxy.reasons(), ['lookup-failed', 'connect-failed']);
});

test('a TLS server name other than the tunnel host never reaches the server, however it is split (pitfall 5)', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['*.test:*'] });
  const send = async (bytes: Buffer) => {
    const { socket } = await tunnel(proxy, `a.test:${port}`);
    for (const byte of bytes) await new Promise((resolve) => socket.write(Uint8Array.of(byte), resolve));
    return (await read(socket.end())) === bytes.toString('latin1');
  };
  assert.ok(await send(records(clientHello('A.test.'), 3)));
  assert.ok(await send(records(clientHello(), 100)));
  assert.ok(!(await send(records(clientHello('b.test'), 3))));
  assert.ok(!(await send(records(clientHello('a.test', 'b.test'), 100))));
  assert.ok(
    !(await send(Buffer.concat([Uint8Array.of(21, 3, 3, 0, 2, 1, 90), records(clientHello('b.test'), 100)]))),
  );
  assert.deepEqual(
    proxy.reasons().filter((reason) => reason !== 'allowed'),
    ['name-mismatch', 'bad-request', 'bad-request'],
  );
});

test('curl does TLS through a tunnel, over HTTP and SOCKS5, and is refused for another host', async (t) => {
  const { port } = await webServer(t, { name: 'a.test' });
  const proxy = await startProxy(t, { allow: ['a.test:*', `${SERVER}:*`] });
  for (const via of [proxy.url, `socks5h://127.0.0.1:${proxy.port}`]) {
    assert.equal((await curl('-kx', via, `https://a.test:${port}/`)).stdout, 'ok');
    assert.equal((await curl('-kx', via, `https://${SERVER}:${port}/`)).stdout, 'ok');
    assert.ok((await curl('-kx', via, `https://b.test:${port}/`)).failed);
    const fronted = await curl('-kx', via, '--connect-to', `::a.test:${port}`, 'https://b.test/');
    assert.match(fronted.stderr, /access denied/);
  }
});

test('a server that speaks first is heard, and a half-closed client gets its reply', async (t) => {
  const port = await tcpServer(t, async (socket) => {
    socket.write('hello\n');
    socket.end(`got ${await read(socket)}`);
  });
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  const { socket } = await tunnel(proxy, `a.test:${port}`);
  assert.equal(await read(socket, /\n/), 'hello\n');
  assert.equal(await read(socket.end('this')), 'got this');
  assert.match(await exchange(proxy, `CONNECT a.test:${port} HTTP/1.0\n\nearly`), /200 .*hello\ngot early$/s);
  assert.match(await exchange(proxy, `CONNECT a.test:${port} HTTP/1.0\r\n\r\n`), /200 .*hello\ngot $/s);
});

test('a reset during the decision or after a refusal does no harm', async (t) => {
  const port = await echoServer(t);
  const proxy = await startProxy(t, { allow: ['a.test:*'] });
  for (const start of [
    '',
    'CONN',
    `CONNECT a.test:${port} HTTP/1.1\r\n\r\n`,
    'CONNECT b.test:1 HTTP/1.1\r\n\r\n',
    '\x05',
    'GET http://a.test:1/ HTTP/1.1\r\n\r\n',
  ]) {
    const socket = await dial(proxy.port);
    await new Promise((resolve) => socket.write(start, resolve));
    socket.resetAndDestroy();
  }
  assert.ok(await echoes((await tunnel(proxy, `a.test:${port}`)).socket));
});

test('a SOCKS client that is cut off in its greeting is not said to have wanted a password', async (t) => {
  const proxy = await startProxy(t, {});
  const client = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
  let reads = 0;
  client.on('resume', () => reads++);
  proxy.egress.acceptProxy(client);
  client.push('\x05');
  // The first read tells the protocol, and the second waits for the greeting.
  await until(() => reads === 2);
  client.destroy();
  await exchange(proxy, '\x05\x01\x02');
  assert.deepEqual(
    proxy.decisions.map(({ detail }) => detail),
    ['the SOCKS proxy takes no password'],
    'only the second client offered one',
  );
});

test('a client that leaves during its lookup is still logged', async (t) => {
  for (const line of ['CONNECT a.test:1', 'GET http://a.test:1/']) {
    const client = new Duplex({ read() {}, write: (_chunk, _encoding, done) => done() });
    const lookup = async () => client.destroy() && [SERVER];
    const proxy = await startProxy(t, { allow: ['a.test:*'], lookup });
    proxy.egress.acceptProxy(client);
    client.push(`${line} HTTP/1.1\r\n\r\n`);
    await until(() => proxy.decisions.length);
    assert.deepEqual([proxy.decisions[0]!.action, proxy.decisions[0]!.host], ['allow', 'a.test']);
  }
});

test('any duplex stream can be a client, and the system resolver is the default', async (t) => {
  const [echo, web] = [await echoServer(t, '127.0.0.1'), await webServer(t, { host: '127.0.0.1' })];
  const egress = createEgress({
    policy: policyOf({ allow: [{ rule: 'localhost:*', source: 'test', private: true }] }),
  });
  t.after(() => egress.close());
  const server = http2.createServer().on('stream', (stream) => {
    stream.respond();
    egress.acceptProxy(stream);
  });
  const session = http2
    .connect(`http://127.0.0.1:${await listen(t, server, '127.0.0.1')}`)
    .on('error', () => {});
  const ask = (bytes: string) => read(session.request({ ':method': 'POST' }).end(bytes));
  assert.match(await ask(`CONNECT localhost:${echo} HTTP/1.1\r\n\r\nping`), /200 .*ping$/s);
  assert.match(await ask(`GET http://localhost:${web.port}/ HTTP/1.1\r\n\r\n`), /^HTTP\/1\.1 200 .*ok$/s);
  assert.equal(statusOf(await ask('CONNECT b.test:1 HTTP/1.1\r\n\r\n')), 403);
  session.destroy();
});
