import assert from 'node:assert/strict';
import { Resolver } from 'node:dns/promises';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test, type TestContext } from 'node:test';
import packets from 'dns-packet';
import { curl, dial, echoes, exchange, tunnel } from './lab/clients.js';
import { bindDatagrams } from './lab/datagrams.js';
import { KEY, startIntercepted } from './lab/intercepted.js';
import { policyOf, startProxy, until, type Proxy } from './lab/proxy.js';
import { echoServer, listen, SERVER, tcpServer } from './lab/servers.js';

const capture = { pool: '127.64.0.0/24' };

async function resolverFor(t: TestContext, { egress }: Pick<Proxy, 'egress'>) {
  const socket = await bindDatagrams(t, '127.0.0.1');
  egress.serveDns(socket);
  const resolver = new Resolver({ tries: 1 });
  resolver.setServers([`127.0.0.1:${socket.address().port}`]);
  return { resolver, addressOf: async (name: string) => (await resolver.resolve4(name))[0]! };
}

test('allowed names get stable addresses, refused ones NXDOMAIN, and no query goes out (pitfall 7)', async (t) => {
  const announced: string[] = [];
  const onAddress = async (address: string, host: string) => void announced.push(`${host} ${address}`);
  const proxy = await startProxy(t, {
    allow: ['*.a.test:22', 'udp://b.test:*'],
    exclude: ['no.a.test'],
    capture: { ...capture, onAddress },
  });
  const { resolver, addressOf } = await resolverFor(t, proxy);
  assert.deepEqual(await Promise.all(['x.a.test', 'b.test', 'X.A.test'].map(addressOf)), [
    '127.64.0.1',
    '127.64.0.2',
    '127.64.0.1',
  ]);
  assert.deepEqual(announced, ['x.a.test 127.64.0.1', 'b.test 127.64.0.2']);
  await assert.rejects(resolver.resolve6('x.a.test'), { code: 'ENODATA' });
  await assert.rejects(resolver.resolveTxt('x.a.test'), { code: 'ENODATA' });
  for (const name of ['c.test', 'no.a.test']) await assert.rejects(addressOf(name), { code: 'ENOTFOUND' });
  assert.deepEqual(proxy.reasons(), ['not-listed', 'excluded']);
  assert.deepEqual(proxy.lookups, []);
});

test('a used-up pool and a failing onAddress are server failures that harm no other name', async (t) => {
  let broken = true;
  const onAddress = async () => (broken ? Promise.reject(new Error('no route')) : undefined);
  const proxy = await startProxy(t, { allow: ['*'], capture: { pool: '127.64.0.0/30', onAddress } });
  const { addressOf } = await resolverFor(t, proxy);
  await assert.rejects(addressOf('a.test'), { code: 'ESERVFAIL' });
  broken = false;
  assert.equal(await addressOf('b.test'), '127.64.0.2');
  await assert.rejects(addressOf('c.test'), { code: 'ESERVFAIL' });
  assert.equal(await addressOf('a.test'), '127.64.0.1');
  assert.deepEqual(proxy.reasons(), ['lookup-failed', 'limit']);
});

test('DNS works over TCP, with several queries on one connection', async (t) => {
  const { egress } = await startProxy(t, { allow: ['a.test'], capture });
  const port = await tcpServer(t, egress.acceptDns, '127.0.0.1');
  const query = (name: string) => packets.streamEncode({ type: 'query', questions: [{ type: 'A', name }] });
  const bytes = Buffer.from(
    await exchange({ port }, Buffer.concat([query('a.test'), query('b.test')])),
    'latin1',
  );
  assert.equal((packets.streamDecode(bytes).answers![0] as { data: string }).data, '127.64.0.1');
  assert.equal(packets.streamDecode(bytes.subarray(2 + bytes.readUInt16BE(0))).flags! & 15, 3);
});

test('a captured connection meets the same rules, name check and key injection', async (t) => {
  const lab = await startIntercepted(t, undefined, () => ({ capture }));
  const address = await (await resolverFor(t, lab)).addressOf('api.test');
  const port = Number(lab.host.split(':')[1]);
  await listen(t, createServer(lab.egress.acceptCaptured), address, port);
  const get = (name: string) =>
    curl('--cacert', lab.ca, '--resolve', `${name}:${port}:${address}`, `https://${name}:${port}/`);
  assert.equal((await get('api.test')).stdout, 'ok');
  assert.equal(lab.seen[0]!.headers.authorization, `Bearer ${KEY}`);
  assert.ok((await get('other.test')).failed);
  const otherPort = await listen(t, createServer(lab.egress.acceptCaptured), address);
  assert.ok(!(await dial(otherPort, address).then(echoes, () => false)));
  assert.deepEqual(lab.reasons().slice(-2), ['name-mismatch', 'port-not-listed']);
});

test('a pool address stands for its name at the proxy too, and an unused one leads nowhere', async (t) => {
  const port = await echoServer(t, '0.0.0.0');
  const proxy = await startProxy(t, { allow: ['*:*'], capture: { pool: '198.51.100.0/24' } });
  const address = await (await resolverFor(t, proxy)).addressOf('a.test');
  assert.ok(await echoes((await tunnel(proxy, `${address}:${port}`)).socket));
  assert.equal(proxy.decisions[0]!.host, 'a.test');
  assert.equal((await tunnel(proxy, `198.51.100.9:${port}`)).status, 403);
});

test('datagrams are relayed under a udp rule only, in flows that are bounded and expire', async (t) => {
  const server = await bindDatagrams(t, SERVER);
  server.on('message', (message, { port, address }) => server.send(message, port, address));
  const { port } = server.address();
  const proxy = await startProxy(t, {
    allow: ['a.test:*'],
    capture,
    limits: { datagramFlows: 1, datagramIdleTime: 500 },
  });
  const address = await (await resolverFor(t, proxy)).addressOf('a.test');
  proxy.egress.serveDatagrams(await bindDatagrams(t, address, port));
  const [first, second] = [await bindDatagrams(t, '127.0.0.1'), await bindDatagrams(t, '127.0.0.1')];

  first.send('refused', port, address);
  await until(() => proxy.reasons().includes('port-not-listed'));
  proxy.egress.update(policyOf({ allow: [`udp://a.test:${port}`] }));
  first.send('ping', port, address);
  second.send('one flow too many', port, address);
  const [reply, sender] = await once(first, 'message');
  assert.deepEqual([String(reply), sender.address, sender.port], ['ping', address, port]);
  await until(() => proxy.reasons().includes('limit'));

  const retry = setInterval(() => second.send('again', port, address), 20);
  await once(second, 'message').finally(() => clearInterval(retry));
  proxy.egress.update(policyOf({}));
  assert.equal(proxy.decisions.at(-1)!.detail, 'closed by a change of rules');
});
