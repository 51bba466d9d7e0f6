import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const options = { ...needs('squid'), timeout: 60_000 };
const [SQUID_PORT, SBX_PORT] = [3128, 3129];

const ADDRESSES = {
  'lan.test': '10.1.2.3',
  'lan2.test': '10.1.2.4',
  'x.corp.test': '192.168.7.7',
  'loop.test': '127.0.0.1',
  'cgnat.test': '100.64.0.9',
  'ula.test': 'fd00::7',
  'six.test': '2001:db8::7',
  'vpn.test': '198.18.0.7',
  'blocked.test': '203.0.113.66',
};
for (const [name, address] of Object.entries(ADDRESSES)) lab.resolve(name, address);

/** Options, the requests that they allow, and those that they refuse. A URL is plain HTTP, the rest a tunnel. */
const TABLE = [
  ['no rule', '', '', 'a.test:443 http://a.test/ 203.0.113.7:443'],
  [
    'names and ports',
    '--allow a.test --allow *.a.test --allow .sub.test --allow b.test:8080,22 --allow c.test:* ' +
      '--allow http://plain.test/ --allow=-n --allow bücher.test --allow udp://udp.test:443',
    'a.test:443 A.Test.:443 x.a.test:443 y.x.sub.test:443 b.test:8080 b.test:22 c.test:9999 ' +
      'http://b.test:8080/ http://plain.test/x?y plain.test:80 xn--bcher-kva.test:443',
    'a.test:80 http://a.test/ sub.test:443 xsub.test:443 x.subxtest:443 a.test.evil.test:443 b.test:443 ' +
      'x.b.test:8080 plain.test:443 udp.test:443 http://a.test@evil.test/ ftp://plain.test:80/',
  ],
  [
    'deny rules',
    '--allow * --allow no.test:8080 --deny no.test --deny *.ads.test --deny half.test:80 ' +
      '--deny 203.0.113.64/30 --deny [2001:db8::7]:80',
    'any.test:443 http://any.test/ ads.test:443 half.test:443 203.0.113.7:443 six.test:443 vpn.test:443',
    'no.test:443 NO.test.:443 no.test:8080 x.ads.test:443 X.ADS.test:443 http://half.test/ any.test:22 ' +
      '203.0.113.66:443 0xcb.0.113.66:443 [::ffff:203.0.113.66]:443 blocked.test:443 six.test:80 ' +
      'lan.test:443 loop.test:443 cgnat.test:443 ula.test:443 localhost:443 10.1.2.3:443 127.1:443 ' +
      '2130706433:443 0.0.0.0:443 [::1]:443 [::]:443 [fd00::7]:443 [64:ff9b::a01:203]:443 [2002:a01:203::]:443',
  ],
  [
    'addresses',
    '--allow 203.0.113.7:8080 --allow 203.0.113.0/28:8080 --allow 198.51.100.0/25 --allow [2001:db8::7] ' +
      '--allow 10.1.2.3:8080 --allow 192.168.0.0/16:* --allow [fd00::7]:22 --allow lan.test:* ' +
      '--allow lan2.test:* --allow ula.test:* --allow *.corp.test',
    '203.0.113.7:8080 203.0.113.9:8080 198.51.100.5:443 [2001:db8:0::7]:443 10.1.2.3:8080 lan.test:8080 ' +
      '192.168.7.7:22 x.corp.test:443 [fd00::7]:22 ula.test:22',
    '203.0.113.7:443 203.0.113.16:8080 six.test:443 10.1.2.3:443 lan.test:443 lan2.test:8080 ula.test:443',
  ],
  [
    'a whole family',
    '--allow 0.0.0.0/0:22 --allow [::]/0:8080',
    '203.0.113.7:22 10.1.2.3:22 [2001:db8::7]:8080 [fd00::7]:8080',
    '203.0.113.7:8080 10.1.2.3:8080 [2001:db8::7]:22 a.test:22',
  ],
  [
    'private names',
    '--allow-private lan.test --allow-private *.corp.test:8080 --allow-private loop.test:8080 ' +
      '--allow-private ula.test --allow lan.test:8080 --allow lan2.test --allow-private cgnat.test --deny 100.64.0.9',
    'lan.test:443 x.corp.test:8080 http://loop.test:8080/ ula.test:443',
    'lan.test:8080 lan2.test:443 10.1.2.3:443 cgnat.test:443',
  ],
];

const words = (text) => text.split(' ').filter(Boolean);
const listening = new Set();

/** Puts a server behind the request, so that only the proxy can be what refuses it. */
async function serve(request) {
  const { hostname, port } = new URL(request.includes('//') ? request : `ws://${request}`);
  const host = hostname.replace(/^\[|\]$|\.$/g, '');
  if (/^(0\.0\.0\.0|::|::ffff:.*|64:ff9b:.*|2002:.*)$/.test(host)) return;
  const key = `${lab.resolve(host)} ${port || 80}`;
  if (listening.has(key)) return;
  listening.add(key);
  await lab.listen(host, Number(port || 80), (socket) =>
    socket
      .on('error', () => {})
      .once('data', () => socket.end('HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n')),
  );
}

async function ask(port, request) {
  const socket = await lab.connect('127.0.0.1', port);
  const [method, host] = request.includes('//') ? ['GET', new URL(request).host] : ['CONNECT', request];
  socket.write(`${method} ${request} HTTP/1.1\r\nHost: ${host}\r\n\r\n`);
  for await (const chunk of socket) {
    const status = String(chunk).split(' ')[1];
    return { 200: 'allowed', 400: 'refused', 403: 'refused' }[status] ?? status;
  }
  return 'no answer';
}

async function verdicts(port, requests) {
  await lab.waitForPort('127.0.0.1', port);
  const result = {};
  for (const request of requests) result[request] = await ask(port, request);
  return result;
}

function stopAfter(t, child) {
  const ended = new Promise((done) => child.once('close', done));
  t.after(() => {
    child.kill('SIGKILL');
    return ended;
  });
  return child;
}

async function startSquid(t, flags) {
  const { sbx, root } = user();
  const config = join(root, 'squid.conf');
  writeFileSync(config, assertRan(await sbx(['export', 'squid', ...flags])));
  // Squid exits with 0 after dropping a line that it dislikes.
  const parsed = await lab.run(['squid', '-k', 'parse', '-f', config]);
  assertRan(parsed);
  assert.doesNotMatch(parsed.stderr, /WARNING|ERROR|FATAL/);
  const log = { text: '' };
  // Squid opens /dev/stdout, which works for a pipe but not for the socket that Node gives a child.
  const squid = lab.spawn(['bash', '-c', 'exec squid -N -f "$0" > >(cat)', config]);
  stopAfter(t, squid).stdout.on('data', (text) => (log.text += text));
  return log;
}

const expected = (allowed, refused) =>
  Object.fromEntries([
    ...words(allowed).map((request) => [request, 'allowed']),
    ...words(refused).map((request) => [request, 'refused']),
  ]);

for (const [name, flags, allowed, refused] of TABLE) {
  test(`Squid decides as sbx proxy does: ${name}`, options, async (t) => {
    const requests = words(`${allowed} ${refused}`);
    for (const request of requests) await serve(request);
    stopAfter(t, user().start(['proxy', '--listen', String(SBX_PORT), ...words(flags)]).child);
    await startSquid(t, words(flags));

    const ofSbx = await verdicts(SBX_PORT, requests);
    assert.deepEqual(await verdicts(SQUID_PORT, requests), ofSbx);
    assert.deepEqual(ofSbx, expected(allowed, refused));
  });
}

test("a preset's exclusions yield to an exact rule only, as sbx why says", options, async (t) => {
  const flags = words('crush --provider openrouter --allow * --allow hyper.charm.land');
  const table = expected(
    'openrouter.ai:443 hyper.charm.land:443 charm.land:443',
    'data.charm.land:443 hyper.charm.land:80',
  );
  for (const request of Object.keys(table)) await serve(request);
  await startSquid(t, flags);

  assert.deepEqual(await verdicts(SQUID_PORT, Object.keys(table)), table);
  for (const [request, verdict] of Object.entries(table)) {
    assert.equal(
      JSON.parse(assertRan(await user().sbx(['why', '--json', request, ...flags]))).verdict,
      verdict,
    );
  }
});

test('an allowed path opens its host, and a denied path closes it', options, async (t) => {
  const table = expected('api.test:443 open.test:443 part.test:8080', 'api.test:80 part.test:443');
  for (const request of Object.keys(table)) await serve(request);
  await startSquid(t, [
    '--allow',
    'GET api.test/v1/*',
    ...words('--allow open.test --allow part.test:* --deny part.test/x'),
  ]);
  assert.deepEqual(await verdicts(SQUID_PORT, Object.keys(table)), table);
});

test('Squid looks up no refused name, and logs no query', options, async (t) => {
  const table = expected(
    'http://in.quiet.test/?token=hush',
    'unlisted.test:443 http://unlisted.test/ no.quiet.test:80 in.quiet.test:22 quiet.test:80 203.0.113.9:80',
  );
  for (const request of Object.keys(table)) await serve(request);
  const log = await startSquid(
    t,
    words('--allow *.quiet.test:80 --allow 10.0.0.0/8:* --deny no.quiet.test --deny 10.9.0.0/16'),
  );
  const from = lab.lookups.length;

  assert.deepEqual(await verdicts(SQUID_PORT, Object.keys(table)), table);
  assert.deepEqual([...new Set(lab.lookups.slice(from))], ['in.quiet.test']);
  await eventually(() => /TCP_DENIED\/403 CONNECT unlisted\.test:443/.test(log.text));
  assert.match(log.text, /200 GET in\.quiet\.test:80/);
  assert.doesNotMatch(log.text, /hush/);
});

test('link-local and metadata addresses are refused before any rule allows them', async () => {
  // Checked as text: no request for such an address is ever sent.
  const config = assertRan(await user().sbx(['export', 'squid', '--allow-private', '*']));
  const forbidden = [...config.matchAll(/^acl forbidden_ipv[46] dst (.*)/gm)].map(([, range]) => range);
  const some =
    '169.254.0.0/16 100.100.100.200/32 168.63.129.16/32 fe80::/10 fd00:ec2::/32 64:ff9b::a9fe:0/112 2002:a9fe::/32';
  for (const range of words(some)) assert.ok(forbidden.includes(range), range);
  assert.match(config, /^acl forbidden all-of forbidden_ipv4$[^]*^acl forbidden all-of forbidden_ipv6$/m);
  assert.match(config.slice(0, config.indexOf('http_access allow')), /^http_access deny forbidden$/m);
});
