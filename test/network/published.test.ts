import assert from 'node:assert/strict';
import { test } from 'node:test';
import { assertRan, eventually, openMachine } from '../support/machine.js';

const { lab, user } = await openMachine();
const SERVER = `require('http').createServer((_, reply) => reply.end(process.argv[2]))
  .listen(5173, process.argv[3], () => require('fs').writeFileSync('/tmp/up', ''))`;

async function serve(name, address, flags) {
  const me = user({ 'server.cjs': SERVER });
  const session = await me.session(flags);
  await session.ask(
    `node server.cjs ${name} ${address} &>/dev/null & until [ -e /tmp/up ]; do sleep 0.02; done`,
  );
  const published = await eventually(async () => {
    const [run] = JSON.parse(assertRan(await me.sbx(['ps', '--json'])));
    return run.published.length > 0 && run.published;
  });
  return { me, session, name, published };
}

test('several sandboxes serve one port, each at the address that ps lists', async () => {
  const runs = await Promise.all([
    serve('mapped', '127.0.0.1', ['--publish', '3001:5173']),
    serve('first', '::1', ['--publish', 'auto', '--host-port', '4001', '--allow', 'docs.test']),
    serve('second', '0.0.0.0', ['--publish', 'auto']),
  ]);
  assert.deepEqual(runs[0].published, [{ port: 5173, address: '127.0.0.1:3001' }]);
  await assert.rejects(lab.connect('127.0.0.1', 5173), /ECONNREFUSED/);
  for (const { me, session, name, published } of runs) {
    assert.deepEqual(
      published.map(({ port }) => port),
      [5173],
      name,
    );
    const [{ address }] = published;
    assert.equal(await me.host(`curl -s http://${address}`), name);
    assert.match(assertRan(await me.sbx(['ps'])), new RegExp(`PORTS\n.* ${address}->5173`), name);
    await assert.rejects(lab.connect(lab.ownAddress, Number(address.split(':')[1])), /ECONNREFUSED/);
    assertRan(await session.end());
  }
});

test('a bad mapping is refused by name', async () => {
  for (const [values, message] of [
    [['0.0.0.0:80:80'], /0\.0\.0\.0:80:80.* HOST:INSIDE/],
    [['70000:3000'], /70000.* is not a port/],
    [['3001:3000', '3001'], /port 3001 is published for both 3000/],
  ]) {
    const { status, stderr } = await user().inside(
      'true',
      values.flatMap((value) => ['--publish', value]),
    );
    assert.equal(status, 125);
    assert.match(stderr, message);
  }
});
