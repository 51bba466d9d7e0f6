import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { test } from 'node:test';
import fc from 'fast-check';
import { damaged, RUNS } from './lab/arbitraries.js';
import { exchange } from './lab/clients.js';
import { startProxy } from './lab/proxy.js';
import { listen } from './lab/servers.js';

const socks = (port: number) =>
  `\x05\x01\x00\x05\x01\x00\x03\x06a.test${String.fromCharCode(port >> 8, port & 255)}`;
const openings = {
  CONNECT: (port: number) => `CONNECT a.test:${port} HTTP/1.1\r\nHost: a.test\r\n\r\n`,
  'plain HTTP': (port: number) => `POST http://a.test:${port}/x HTTP/1.1\r\nContent-Length: 2\r\n\r\nhi`,
  SOCKS5: socks,
};

for (const [protocol, opening] of Object.entries(openings)) {
  test(`whatever a ${protocol} client sends, what is dialled is what was decided and logged`, async (t) => {
    const dialled: string[] = [];
    const server = createServer((socket) => {
      dialled.push(`${socket.localAddress}:${socket.localPort}`);
      socket.on('data', () => socket.end('HTTP/1.1 204 OK\r\nConnection: close\r\n\r\n'));
    });
    const port = await listen(t, server);
    const proxy = await startProxy(t, { allow: [`a.test:${port}`] });
    const property = fc.asyncProperty(damaged(Buffer.from(opening(port), 'latin1')), async (bytes) => {
      await exchange(proxy, bytes);
    });
    await fc.assert(property, { ...RUNS, numRuns: RUNS.numRuns / 4 });

    const allowed = proxy.decisions.filter(({ action }) => action === 'allow');
    assert.ok(allowed.length > 0 && allowed.length < proxy.decisions.length);
    // A client that leaves during the dial is logged without an address.
    const connected = allowed.flatMap(({ address, port }) => (address ? `${address}:${port}` : []));
    assert.ok(connected.length <= dialled.length && dialled.length <= allowed.length, 'a line for each dial');
    assert.deepEqual(new Set(dialled), new Set(connected));
    assert.deepEqual(new Set([...proxy.lookups, ...allowed.map(({ host }) => host)]), new Set(['a.test']));
    for (const decision of proxy.decisions) assert.match(Object.values(decision).join(), /^[ -~]+$/);
  });
}
