import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, openMachine } from '../support/machine.js';

const { lab, user } = await openMachine();
const reply = (socket) => socket.on('error', () => {}).end('from the host');

test("--host-port reaches either family of the host's loopback, and only that port", async () => {
  await lab.listen('::1', 4001, reply);
  await lab.listen('127.0.0.1', 4002, reply);
  const script =
    'for place in 127.0.0.1/4001 ::1/4001 127.0.0.1/4002 127.0.0.1/4003; do cat 2>/dev/null </dev/tcp/$place; echo; done';
  const result = await user().inside(script, ['--host-port', '4001', '--host-port', '4003']);
  assert.equal(assertRan(result), 'from the host\nfrom the host\n\n\n');
  assert.match(result.stderr, /nothing listens on the host's port 4003/);
});

test('a client that ignores NO_PROXY reaches a host port through the proxy, and no other port', async () => {
  for (const port of [4011, 4012]) {
    await lab.serve('127.0.0.1', (_, response) => response.end('local'), { port });
  }
  const me = user();
  const session = await me.session(['--host-port', '4011']);
  const ask = (place) => session.ask(`curl -fs -p --noproxy '' http://${place}`);
  assertRan(await me.sbx(['allow', 'other.test']));
  assert.deepEqual([await ask('127.0.0.1:4011'), await ask('localhost:4011')], ['local', 'local']);
  assert.deepEqual([await ask('127.0.0.1:4012'), await ask('localhost:4012')], ['', '']);
  assertRan(await session.end());
  const atStart = await me.inside("curl -fs --noproxy '' http://127.0.0.1:4012", ['--host-port', '4012']);
  assert.equal(assertRan(atStart), 'local');
});

test('a request or a rule for this machine gets advice that works', async () => {
  const result = await user().inside("curl -s --noproxy '' http://0.0.0.0:3000", [
    '--allow',
    'localhost:4000',
  ]);
  assert.match(result.stderr, /use --host-port 4000[^]*A server inside is at localhost:3000/);
  assert.doesNotMatch(result.stderr, /--allow/);
});

test('a model on the LAN needs its address listed', async () => {
  await lab.serve('192.168.1.20', undefined, { port: 11434 });
  const script = "curl -fs http://192.168.1.20:11434; curl -fs --noproxy '*' http://192.168.1.20:11434";
  assert.equal((await user().inside(script, ['--allow', '*'])).stdout, '');
  assert.equal(
    assertRan(await user().inside(script, ['--allow', '192.168.1.20:11434'])),
    'hello from 192.168.1.20'.repeat(2),
  );
});

test("--publish shows a server on the host's loopback alone, with half-close", async () => {
  const server = `require('net').createServer({ allowHalfOpen: true }, (socket) => {
    let count = 0;
    socket.on('data', (chunk) => (count += chunk.length)).on('end', () => socket.end('got ' + count)).write('hello, ');
  }).listen(5173, '::1', () => require('fs').writeFileSync('/tmp/up', ''))`;
  const me = user({ 'server.cjs': server });
  const start = 'node server.cjs &>/dev/null & until [ -e /tmp/up ]; do sleep 0.02; done';
  const send = async (address) =>
    Buffer.concat(await (await lab.connect(address, 5173)).end(Buffer.alloc(5e6)).toArray()).toString();

  const closed = await me.session();
  await closed.ask(start);
  await assert.rejects(send('127.0.0.1'), /ECONNREFUSED/);
  await closed.end();

  const open = await me.session(['--publish', '5173']);
  await open.ask(start);
  assert.deepEqual(await Promise.all([send('127.0.0.1'), send('::1')]), [
    'hello, got 5000000',
    'hello, got 5000000',
  ]);
  await assert.rejects(send(lab.ownAddress), /ECONNREFUSED/);
  assert.match(
    (await me.inside('true', ['--publish', '5173'])).stderr,
    /cannot listen on the host's port 5173 \(EADDRINUSE\)/,
  );
  assertRan(await open.end());
});

test("the command's first action can be a request", async () => {
  await lab.serve('docs.test');
  const me = user();
  const runs = await Promise.all(
    Array.from({ length: 6 }, () =>
      me.sbx(['run', '--allow', 'docs.test', '--', 'curl', '-s', 'https://docs.test']),
    ),
  );
  for (const result of runs) assert.equal(assertRan(result), 'hello from docs.test');
});
