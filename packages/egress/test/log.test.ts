import assert from 'node:assert/strict';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { curl, echoes, run, tunnel } from './lab/clients.js';
import { startProxy, temporaryFolder, until } from './lab/proxy.js';
import { echoServer, SERVER, webServer } from './lab/servers.js';

const linesOf = (file: string) =>
  readFileSync(file, 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

test('each decision is a line, and each connection ends with its byte counts', async (t) => {
  const file = join(temporaryFolder(t), 'new', 'log.jsonl');
  const [port, web] = [await echoServer(t), await webServer(t)];
  const proxy = await startProxy(t, {
    allow: [{ rule: 'A.test:*', source: 'preset', reason: 'the model' }],
    log: { file },
  });
  await echoes((await tunnel(proxy, `a.test:${port}`)).socket);
  await tunnel(proxy, 'b.test:443');
  await curl('-x', proxy.url, '-d', 'private-body', `http://a.test:${web.port}/page?private-query`);
  await proxy.egress.close();

  const lines = linesOf(file);
  for (const { time } of lines) assert.equal(new Date(time).toISOString(), time);
  const common = { level: 30, v: 1, protocol: 'tcp', time: 0 };
  const allowed = {
    ...common,
    action: 'allow',
    host: 'a.test',
    port,
    reason: 'allowed',
    rule: 'a.test:*',
    source: 'preset',
    note: 'the model',
    address: SERVER,
  };
  const request = { ...allowed, port: web.port, method: 'POST', path: '/page' };
  assert.deepEqual(
    lines.map((line) => ({ ...line, time: 0 })),
    [
      allowed,
      { ...common, action: 'deny', host: 'b.test', port: 443, reason: 'not-listed', rule: null },
      request,
      { ...request, event: 'close', sent: 12, received: 2 },
      { ...allowed, event: 'close', sent: 4, received: 4 },
    ],
  );
  assert.equal(statSync(file).mode & 0o777, 0o600);
});

test('the log stays within its size and keeps the newest lines', async (t) => {
  const file = join(temporaryFolder(t), 'log.jsonl');
  const proxy = await startProxy(t, { log: { file, maxBytes: 2000 } });
  for (let index = 1; index <= 50; index++) await tunnel(proxy, `a.test:${index}`);
  await proxy.egress.close();
  assert.ok(statSync(file).size + statSync(`${file}.1`).size <= 2000);
  assert.equal(linesOf(file).at(-1).port, 50);
});

test('a full disk is reported once, and traffic goes on', async (t) => {
  const errors: NodeJS.ErrnoException[] = [];
  const port = await echoServer(t);
  const proxy = await startProxy(t, {
    allow: ['a.test:*'],
    log: { file: '/dev/full', onError: (error) => errors.push(error) },
  });
  await tunnel(proxy, 'b.test:1');
  await until(() => errors.length);
  assert.ok(await echoes((await tunnel(proxy, `a.test:${port}`)).socket));
  await proxy.egress.close();
  assert.deepEqual(
    errors.map(({ code }) => code),
    ['ENOSPC'],
  );
});

test('making a proxy loads no heavy module, and closing a busy one lets Node exit', async (t) => {
  const script = new URL('lab/lifecycle.ts', import.meta.url).pathname;
  const { failed, stdout, stderr } = await run(process.execPath, [
    '--import',
    'tsx',
    script,
    join(temporaryFolder(t), 'log'),
  ]);
  assert.deepEqual(
    { failed, stdout, stderr },
    { failed: false, stdout: 'loaded: []\nopen: []\n', stderr: '' },
  );
});
