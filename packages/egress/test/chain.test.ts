import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test, type TestContext } from 'node:test';
import { ProxySettings } from '../src/dial/proxy-settings.js';
import { parseTarget } from '../src/index.js';
import { curl, dial, echoes, lacks, tunnel } from './lab/clients.js';
import { KEY, startIntercepted } from './lab/intercepted.js';
import { startProxy, temporaryFolder, until } from './lab/proxy.js';
import { echoServer, listen, SERVER, webServer } from './lab/servers.js';

const PORT_80_SERVER = '203.0.113.80';
const CREDENTIALS = Buffer.from('me:p@ss').toString('base64');

/** A Squid that wants a password, refuses CONNECT to port 80, and alone knows the names. */
async function startSquid(t: TestContext) {
  const folder = temporaryFolder(t);
  const probe = createServer();
  const port = await listen(t, probe, '127.0.0.1');
  probe.close();
  writeFileSync(join(folder, 'hosts'), `${SERVER} a.test api.test\n${PORT_80_SERVER} web.test\n`);
  const settings = [
    `http_port 127.0.0.1:${port}`,
    `hosts_file ${folder}/hosts`,
    `cache_log ${folder}/cache.log`,
    'access_log none',
    'pid_filename none',
    'netdb_filename none',
    'pinger_enable off',
    'cache deny all',
    'visible_hostname squid.test',
    'dns_nameservers 127.0.0.1',
    'shutdown_lifetime 0 seconds',
    `acl known req_header Proxy-Authorization ${CREDENTIALS}`,
    'acl web port 80',
    'http_access deny CONNECT web',
    'http_access allow known',
    'http_access deny all',
  ];
  writeFileSync(join(folder, 'squid.conf'), settings.join('\n'));
  // As root, Squid would change to a user that a user namespace does not have.
  const command = [
    '--map-user=1000',
    '--map-group=1000',
    'squid',
    '-N',
    '-n',
    `egress${port}`,
    '-f',
    join(folder, 'squid.conf'),
  ];
  const squid = spawn('unshare', command, {
    env: { PATH: `${process.env.PATH}:/usr/sbin` },
    stdio: 'ignore',
  });
  t.after(() => squid.kill('SIGINT') && once(squid, 'exit'));
  await until(() =>
    dial(port).then(
      (socket) => socket.destroy(),
      () => false,
    ),
  );
  return (password: string) => `http://me:${password}@127.0.0.1:${port}`;
}

test('allowed traffic is chained by name through the host proxy, whose password stays outside', async (t) => {
  if (lacks(t, 'squid')) return;
  const squid = await startSquid(t);
  const environment = { https_proxy: squid('p%40ss'), HTTP_PROXY: squid('p%40ss'), NO_PROXY: 'direct.test' };
  const names = { 'a.test': [], 'web.test': [], 'api.test': [], 'lan.test': ['10.0.0.1'] };
  const file = join(temporaryFolder(t), 'log');
  const proxy = await startProxy(t, { allow: ['*:*'], deny: ['b.test'], names, environment, log: { file } });
  const port = await echoServer(t);
  const web = await webServer(t, { host: PORT_80_SERVER, port: 80 });

  assert.ok(await echoes((await tunnel(proxy, `a.test:${port}`)).socket));
  assert.ok(await echoes((await tunnel(proxy, `x.direct.test:${port}`)).socket));
  assert.equal((await tunnel(proxy, `b.test:${port}`)).status, 403);
  assert.equal((await tunnel(proxy, `lan.test:${port}`)).status, 403);
  for (const mode of ['-x', '-px']) {
    assert.equal((await curl(mode, proxy.url, 'http://web.test/')).stdout, 'ok');
  }
  assert.match(web.seen[1]!.headers.via!, /squid/);
  assert.equal(web.seen[1]!.headers['proxy-authorization'], undefined);

  const errorPage = decodeURIComponent(
    (await curl('-x', proxy.url, 'http://a.test:1/')).stdout.replace(/%(?![0-7][0-9a-f])/gi, ''),
  );
  assert.match(errorPage, /squid/i);
  await proxy.egress.close();
  for (const text of [errorPage, readFileSync(file, 'utf8')]) {
    assert.doesNotMatch(text, new RegExp(`p(@|%40)ss|${CREDENTIALS.slice(0, 9)}`));
  }

  const intercepted = await startIntercepted(t, undefined, () => ({ names, environment }));
  assert.equal((await intercepted.get('/')).stdout, 'ok');
  assert.equal(intercepted.seen[0]!.headers.authorization, `Bearer ${KEY}`);

  const wrong = await startProxy(t, { allow: ['*:*'], environment: { HTTPS_PROXY: squid('wrong') } });
  assert.match((await tunnel(wrong, `a.test:${port}`)).line, /502 .*the host's proxy answered 403/);
});

test('NO_PROXY covers names, subdomains, ports and ranges', () => {
  const settings = new ProxySettings({
    HTTPS_PROXY: 'proxy.test:3128',
    no_proxy: 'a.test, .b.test c.test:22,10.0.0.0/8,::1,<local>',
  });
  const isDirect = (target: string) => !settings.choose(parseTarget(target), false);
  for (const target of ['a.test:1', 'x.a.test', 'b.test', 'c.test:22', '10.1.2.3:8', '[::1]']) {
    assert.ok(isDirect(target), target);
  }
  for (const target of ['xa.test', 'c.test', '203.0.113.1']) assert.ok(!isDirect(target), target);
});

test('a host proxy that cannot be used is an error, not a reason to go direct', async (t) => {
  const port = await echoServer(t);
  for (const url of ['socks5://me:hunter2@127.0.0.1:1', 'http://me:hunter2@127.0.0.1:1']) {
    const { line } = await tunnel(
      await startProxy(t, { allow: ['*:*'], environment: { HTTPS_PROXY: url } }),
      `a.test:${port}`,
    );
    assert.match(line, /502 .*(HTTPS_PROXY on the host|the host's proxy 127\.0\.0\.1:1)/);
    assert.doesNotMatch(line, /hunter2/);
  }
});
