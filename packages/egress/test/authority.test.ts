import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { Authority } from '../src/certificates/authority.js';
import { curl, lacks, run } from './lab/clients.js';
import { KEY, PLACEHOLDER, startIntercepted } from './lab/intercepted.js';
import { temporaryFolder, until } from './lab/proxy.js';

test('the authority can vouch for its own hosts and no others', async (t) => {
  if (lacks(t, 'openssl')) return;
  const folder = temporaryFolder(t);
  const verifies = async (hosts: string[], host: string) => {
    const authority = new Authority(hosts);
    writeFileSync(join(folder, 'ca'), authority.pem);
    writeFileSync(join(folder, 'leaf'), authority.issue(host).cert);
    return !(
      await run('openssl', [
        'verify',
        '-x509_strict',
        '-purpose',
        'sslserver',
        '-CAfile',
        join(folder, 'ca'),
        join(folder, 'leaf'),
      ])
    ).failed;
  };
  const hosts = ['a.test', '*.b.test', '203.0.113.1', '2001:db8::1'];
  for (const host of ['a.test', 'x.b.test', '203.0.113.1', '2001:db8::1']) {
    assert.ok(await verifies(hosts, host), host);
  }
  for (const host of ['c.test', 'xa.test', '203.0.113.2']) assert.ok(!(await verifies(hosts, host)), host);
  assert.ok(!(await verifies(['a.test'], '203.0.113.1')));
  assert.ok(!(await verifies(['203.0.113.1'], 'a.test')));
});

test('curl falls back from h2, and a client that does not trust the authority is logged', async (t) => {
  const lab = await startIntercepted(t);
  assert.equal((await lab.get('/', '--http2', '-w', ' %{http_version}')).stdout, 'ok 1.1');
  assert.ok((await curl('-x', lab.url, `https://${lab.host}/`)).failed);
  await until(() => lab.reasons().includes('handshake-failed'));
});

test('git accepts the authority, and its Basic credentials get the key', async (t) => {
  if (lacks(t, 'git')) return;
  const expected = `Basic ${Buffer.from(`git:${KEY}`).toString('base64')}`;
  const lab = await startIntercepted(t, ({ headers, url }, response) => {
    if (headers.authorization !== expected) {
      response.writeHead(401, { 'www-authenticate': 'Basic realm="git"' }).end();
    } else {
      response.end(
        url!.includes('/info/refs') ? `${'1'.repeat(40)}\trefs/heads/main\n` : 'ref: refs/heads/main\n',
      );
    }
  });
  const env = { https_proxy: lab.url, GIT_SSL_CAINFO: lab.ca, GIT_CONFIG_NOSYSTEM: '1' };
  const { stdout, stderr } = await run(
    'git',
    ['-C', lab.folder, 'ls-remote', `https://git:${PLACEHOLDER}@${lab.host}/r`],
    env,
  );
  assert.match(stdout, /refs\/heads\/main/, stderr);
});

test('Python accepts the authority in strict mode', async (t) => {
  if (lacks(t, 'python3')) return;
  const lab = await startIntercepted(t);
  const script = `import ssl, sys, urllib.request
context = ssl.create_default_context(cafile=sys.argv[1])
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen(sys.argv[2], context=context).read().decode())`;
  const { stdout, stderr } = await run('python3', ['-c', script, lab.ca, `https://${lab.host}/`], {
    https_proxy: lab.url,
  });
  assert.equal(stdout, 'ok\n', stderr);
});

test('Java accepts the authority', async (t) => {
  if (lacks(t, 'javac') || lacks(t, 'keytool')) return;
  const lab = await startIntercepted(t);
  const [source, store] = [join(lab.folder, 'Get.java'), join(lab.folder, 'roots.jks')];
  writeFileSync(
    source,
    `import java.net.http.*;
class Get {
  public static void main(String[] args) throws Exception {
    var request = HttpRequest.newBuilder(java.net.URI.create(args[0])).build();
    System.out.print(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
  }
}`,
  );
  await run('keytool', [
    '-importcert',
    '-noprompt',
    '-file',
    lab.ca,
    '-storetype',
    'JKS',
    '-keystore',
    store,
    '-storepass',
    'changeit',
  ]);
  const flags = [
    `-Djavax.net.ssl.trustStore=${store}`,
    '-Dhttps.proxyHost=127.0.0.1',
    `-Dhttps.proxyPort=${lab.port}`,
  ];
  const { stdout, stderr } = await run('java', [...flags, source, `https://${lab.host}/`]);
  assert.equal(stdout, 'ok', stderr);
});
