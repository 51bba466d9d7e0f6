// Runs as a process of its own, because it looks at what the whole process has loaded and holds open.
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { connect, createServer, type AddressInfo, type Server } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { createEgress } from '../../src/index.js';

const allow = [{ rule: '203.0.113.10:*', source: 'test' }];
const egress = createEgress({ policy: { allow, deny: [], exclude: [] }, log: { file: process.argv[2]! } });
const builtins = (process as unknown as { moduleLoadList: string[] }).moduleLoadList;
const loaded = [...builtins, ...Object.keys(createRequire(import.meta.url).cache)];
const heavy = loaded.filter((name) => /^NativeModule (tls|http)$|\/dns-packet\/.*js$/.test(name));

async function listen(server: Server, host: string): Promise<number> {
  await once(server.listen(0, host).unref(), 'listening');
  return (server.address() as AddressInfo).port;
}

const silent = createServer((socket) => socket.unref().on('error', () => {}));
const target = `203.0.113.10:${await listen(silent, '203.0.113.10')}`;
const port = await listen(createServer(egress.acceptProxy), '127.0.0.1');
const client = (bytes: string) =>
  connect(port, '127.0.0.1')
    .unref()
    .on('error', () => {})
    .write(bytes);
client('CONN');
for (const line of [`CONNECT ${target}`, `GET http://${target}/`]) {
  client(`${line} HTTP/1.1\r\n\r\n`);
  await once(silent.ref(), 'connection');
}
silent.unref();
await egress.close();
await sleep(100);
const open = process.getActiveResourcesInfo().filter((kind) => /TCP|UDP|Timeout/.test(kind));
console.log(`loaded: ${JSON.stringify(heavy)}\nopen: ${JSON.stringify(open)}`);
