import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { test } from 'node:test';
import { nodeSocketMaker, quickestSocketMaker } from '#core/backends/bwrap/socket-maker-programs.js';
import { assertRan, eventually, openMachine, read } from '../support/machine.js';

const { lab, user } = await openMachine();
await lab.serve('docs.test');
const LIMIT = 256;
const HOST_PORT = '7001';
const SERVER = `require('net').createServer((socket) => socket.on('error', () => {}).resume()).listen(${HOST_PORT}, '127.0.0.1', () => console.log())`;
await once(lab.spawn([process.execPath, '-e', SERVER], { stdio: 'pipe' }).stdout, 'data');

// Holds connections until it is killed. It stays within the same limit, but sbx needs two descriptors for each.
const CLIENT = `const net = require('net'), fs = require('fs');
const [kind, hostPort] = process.argv.slice(2);
const proxy = new URL(process.env.HTTP_PROXY).port;
const places = { proxy: [proxy, '127.0.0.1'], captured: [443, 'docs.test'], forwarded: [hostPort, '127.0.0.1'] };
const open = () => new Promise((resolve) => {
  const socket = net.connect(...places[kind]);
  socket.on('error', () => {}).on('close', resolve).on('data', resolve);
  if (kind !== 'proxy') socket.on('connect', resolve);
  else socket.write('CONNECT docs.test:443 HTTP/1.1\\r\\n\\r\\n');
});
Promise.all(Array.from({ length: ${LIMIT - 60} }, open)).then(() => fs.writeFileSync('full', String(process.pid)));
setInterval(() => {}, 1000);`;

for (const kind of ['proxy', 'captured', 'forwarded']) {
  test(`a flood of ${kind} connections stops neither the guards nor later requests`, async () => {
    const limited = ['sh', '-c', `ulimit -n ${LIMIT}; exec "$@"`, 'sh'];
    const me = user({ 'client.cjs': CLIENT, '.env': 'old' }, {}, limited);
    const session = await me.session(['--allow', 'docs.test', '--host-port', HOST_PORT]);
    await session.ask(`node client.cjs ${kind} ${HOST_PORT} >/dev/null 2>&1 &`);
    await eventually(() => readdirSync(me.project).includes('full'));
    await eventually(
      () => session.stderr.includes('too many open files'),
      () => session.stderr,
    );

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
