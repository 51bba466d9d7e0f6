import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('one.test');
await lab.serve('two.test');

async function startProxy(me, args) {
  const proxy = me.start(['proxy', ...args]);
  await eventually(
    () => proxy.stderr.includes('listening on'),
    () => proxy.stderr,
  );
  return proxy;
}

test('sbx proxy filters alone, reloads its list, and keeps the old rules after a bad edit (pitfall 11)', async () => {
  const me = user({ 'hosts.txt': 'one.test\n' });
  const proxy = await startProxy(me, [
    '--listen',
    '127.0.0.1:3128',
    '--allow-from',
    'hosts.txt',
    '--log',
    'log.jsonl',
  ]);
  const reachable = () =>
    me.host('for host in one two; do curl -s -x 127.0.0.1:3128 https://$host.test || true; done');
  assert.equal(await reachable(), 'hello from one.test');
  write(me.project, { 'hosts.txt': '# now\ntwo.test\n' });
  await eventually(() => proxy.stderr.includes('reloaded'));
  assert.equal(await reachable(), 'hello from two.test');
  write(me.project, { 'hosts.txt': 'one.test\nnot a rule!\n' });
  await eventually(() => /hosts\.txt:2:.*\n.*old rules stay/.test(proxy.stderr));
  assert.equal(await reachable(), 'hello from two.test');
  proxy.child.kill('SIGTERM');
  assertRan(await proxy.ended);
  assert.match(read(me.project, 'log.jsonl'), /"action":"deny".*"host":"two\.test"/);
});

test('a stale socket is replaced; a live one and a file are not', async () => {
  const me = user({ 'notes.txt': 'mine' });
  const args = ['--listen', join(me.project, 'proxy.sock'), '--allow', 'one.test'];
  const first = await startProxy(me, args);
  assert.match((await me.sbx(['proxy', ...args])).stderr, /already listening/);
  first.child.kill('SIGKILL');
  await first.ended;
  await startProxy(me, args);
  const ask = `python3 -c 'import socket as s; c = s.socket(s.AF_UNIX); c.connect("proxy.sock"); c.send(b"CONNECT one.test:443 HTTP/1.0\\r\\n\\r\\n"); print(c.recv(12).decode())'`;
  assert.equal(await me.host(ask), 'HTTP/1.1 200\n');
  assertRan(await me.sbx(['proxy', '--listen', 'notes.txt']), 125);
  assert.equal(read(me.project, 'notes.txt'), 'mine');
});

test('sbx proxy --with needs no certificate, and leaves a client its own token', async () => {
  const me = user({}, { PIP_INDEX_URL: 'https://me:mine@index.test/simple' });
  await lab.serve('index.test', ({ headers }, response) => response.end(headers.authorization));
  const proxy = await startProxy(me, ['--listen', '127.0.0.1:3140', '--with', 'go', '--with', 'pip']);
  assert.equal(await me.host("curl -s -x 127.0.0.1:3140 -H 'Authorization: own' https://index.test"), 'own');
  proxy.child.kill('SIGTERM');
  assertRan(await proxy.ended);
});
