import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { nodeSocketMaker, quickestSocketMaker } from '#core/bwrap/socket-maker-programs.js';
import { assertRan, eventually, openMachine, read } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');
const LIMIT = 256;

// Opens more connections than sbx has descriptors, and holds those that it gets until it is killed.
const CLIENT = `const net = require('net'), fs = require('fs');
const [kind] = process.argv.slice(2);
const open = () => new Promise((resolve) => {
  const socket = kind === 'captured' ? net.connect(443, 'docs.test') : net.connect(new URL(process.env.HTTP_PROXY).port, '127.0.0.1');
  socket.on('error', () => {}).on('close', resolve).on('data', resolve);
  if (kind === 'captured') socket.on('connect', resolve);
  else socket.write('CONNECT docs.test:443 HTTP/1.1\\r\\n\\r\\n');
});
Promise.all(Array.from({ length: ${LIMIT + 50} }, open)).then(() => fs.writeFileSync('full', String(process.pid)));
setInterval(() => {}, 1000);`;

for (const kind of ['proxy', 'captured']) {
  test(`a flood of ${kind} connections stops neither the guards nor later requests`, async () => {
    const limited = ['sh', '-c', `ulimit -n ${LIMIT}; exec "$@"`, 'sh'];
    const me = user({ 'client.cjs': CLIENT, '.env': 'old' }, {}, limited);
    const session = await me.session(['--allow', 'docs.test']);
    await session.ask(`node client.cjs ${kind} >/dev/null 2>&1 &`);
    await eventually(() => readdirSync(me.project).includes('full'));
    await eventually(async () => (await me.sbx(['log'])).stdout.includes('too many open files'));

    await me.host('echo new > next; mv next .env');
    await eventually(async () => (await session.ask('cat .env')) === '');
    assert.equal(read(me.project, '.env'), 'new\n');

    await session.ask('kill $(cat full)');
    await eventually(async () => (await session.ask('curl -s https://docs.test')) === 'hello from docs.test');
    assertRan(await session.end());
  });
}

test('an untested major version of Node gets the helper that uses no private format', () => {
  for (const version of ['21.7.0', '22.12.0', '26.0.0']) {
    assert.deepEqual(quickestSocketMaker(version), nodeSocketMaker(), version);
  }
  assert.match(quickestSocketMaker('20.19.0')[0], /perl$/);
});
