import assert from 'node:assert/strict';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { after, test } from 'node:test';
import { createLab } from '../src/index.js';

const lab = await createLab();
after(() => lab.close());

const curl = async (...args: string[]) => (await lab.run(['curl', '-sS', ...args])).stdout;
const node = async (program: string) => (await lab.run(['node', '-e', program])).stdout;

for (const version of ['1.1', '2']) {
  test(`a host answers over HTTP/${version}, and the request is recorded`, async () => {
    await lab.serve('web.test');
    const args = [`--http${version}`, '-w', ' %{http_version}', '-H', 'X-Mark: 1', '-d', 'héllo'];
    assert.equal(await curl(...args, 'https://web.test/a?b'), `hello from web.test ${version}`);
    const { host, method, path, headers, body } = lab.requests.at(-1)!;
    assert.deepEqual(
      [host, method, path, headers['x-mark'], body],
      ['web.test', 'POST', '/a?b', '1', 'héllo'],
    );
  });

  test(`a handler reads a large body that is also recorded, over HTTP/${version}`, async () => {
    await lab.serve('size.test', async (request, response) =>
      response.end(`${(await text(request)).length}`),
    );
    const command = ['curl', '-s', `--http${version}`, '--data-binary', '@-', 'https://size.test'];
    assert.equal((await lab.run(command, { input: 'x'.repeat(3e6) })).stdout, '3000000');
    assert.equal(lab.requests.at(-1)?.body.length, 3e6);
  });
}

test('an HTTP/2 reply waits for a body that its handler does not read', async () => {
  await lab.serve('hasty.test', (_request, response) => response.end(lab.requests.at(-1)?.body));
  const program = `const session = http2.connect('https://hasty.test');
    const request = session.request({ ':method': 'POST', 'content-length': 4 }).on('close', () => session.close());
    request.pipe(process.stdout);
    setTimeout(() => request.end('late'), 200);`;
  assert.equal(await node(program), 'late');
});

test('names that share a private address each get their own certificate and handler', async () => {
  for (const name of ['one.test', 'two.test']) {
    lab.resolve(name, '10.1.2.3');
    await lab.serve(name, (_request, response) => response.end(name));
  }
  assert.equal(
    await curl('-w', '=%{remote_ip} ', 'https://one.test', 'https://two.test'),
    'one.test=10.1.2.3 two.test=10.1.2.3 ',
  );
});

test('loopback can be served without TLS', async () => {
  await lab.serve('127.0.0.1', undefined, { port: 11434 });
  assert.equal(await curl('http://127.0.0.1:11434'), 'hello from 127.0.0.1');
});

test('an upgrade is handed over', async () => {
  await lab.serve('socket.test', undefined, {
    upgrade: (_request, socket) =>
      socket.end('HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: echo\r\n\r\n'),
  });
  const program = `https.get('https://socket.test', { headers: { connection: 'Upgrade', upgrade: 'echo' } })
    .on('upgrade', (response) => { console.log(response.headers.upgrade); process.exit(); })`;
  assert.equal(await node(program), 'echo\n');
});

test('an unknown name is recorded and does not exist', async () => {
  assert.equal(await node(`dns.lookup('absent.test', (error) => console.log(error.code))`), 'ENOTFOUND\n');
  assert.ok(lab.lookups.includes('absent.test'));
});

test("there is no route out, and mock hosts are not the machine's own addresses", async () => {
  assert.equal((await lab.run(['ip', 'route'])).stdout, '');
  const own = await node(`console.log(os.networkInterfaces().lo.map((entry) => entry.address).join(' '))`);
  assert.match(own, /^127\.0\.0\.1 192\.0\.2\.1( ::1)?\n$/);
});

test('raw TCP goes both ways', async () => {
  const { address, port } = await lab.listen('raw.test', 0, (socket) => socket.end('greeting'));
  assert.equal(await node(`net.connect(${port}, 'raw.test').pipe(process.stdout)`), 'greeting');

  const server = `net.createServer((socket) => socket.end('first')).listen(22, () => console.log('up'))`;
  await once(lab.spawn(['node', '-e', server]).stdout!, 'data');
  assert.equal(await text(await lab.connect('127.0.0.1', 22)), 'first');
  await assert.rejects(lab.connect(address, 9), { code: 'ECONNREFUSED' });
});

test('a datagram is answered', async () => {
  await lab.listenUdp('time.test', 123, (message) => `${message} pong`);
  const program = `dgram.createSocket('udp4')
    .on('message', (message) => { console.log(String(message)); process.exit(); }).send('ping', 123, 'time.test')`;
  assert.equal(await node(program), 'ping pong\n');
});
