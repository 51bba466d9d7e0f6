import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, GIT_INIT, openMachine, read, replacing, write } from '../support/machine.js';

const { user } = await openMachine();
const PRIVATE_KEY = '-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----\n';
const readable = async (me, flags) =>
  assertRan(await me.inside('grep -rl canary . 2>/dev/null | cut -c3- | sort', flags))
    .split('\n')
    .slice(0, -1);
const canaries = (paths) => Object.fromEntries(paths.map((path) => [path, 'canary']));

test('secrets are hidden at any depth; templates, source folders and CA bundles are not', async () => {
  const hidden = [
    '.env',
    '.env.local',
    'a/b/c/.env.production',
    'prod.env',
    'id_ed25519',
    'x/credentials.json',
    'secrets/db.txt',
    'app/.aws/config',
    'config/master.key',
    'my dir/.netrc',
  ];
  const visible = [
    '.env.example',
    '.env.sample',
    'id_ed25519.pub',
    'node_modules/x/.env',
    'src/env.ts',
    'src/secrets.py',
    'src/secrets/index.ts',
  ];
  const me = user({
    ...canaries([...hidden, ...visible]),
    'tls/server.pem': PRIVATE_KEY,
    'tls/ca.pem': '-----BEGIN CERTIFICATE-----\ncanary',
  });
  assert.deepEqual(await readable(me), [...visible, 'tls/ca.pem'].sort());
  assert.equal(
    assertRan(
      await me.inside('stat -c %F .env secrets; ls -A secrets; (echo x > .env) 2>/dev/null; echo $?'),
    ),
    'regular empty file\ndirectory\n1\n',
  );
  assert.equal(read(me.project, '.env'), 'canary');
});

test('--hide and --reveal take names, paths and folders', async () => {
  const me = user(
    canaries([
      '.env',
      'data/a.db',
      'data/keep.db',
      'notes/x.txt',
      'secrets/a',
      'secrets/b',
      'node_modules/p/token',
      'plain.txt',
    ]),
  );
  const flags = [
    '--hide',
    '*.db',
    '--hide',
    'notes/',
    '--hide',
    'node_modules/p/token',
    '--reveal',
    'keep.db',
    '--reveal',
    './.env',
    '--reveal',
    'secrets/b',
  ];
  assert.deepEqual(await readable(me, flags), ['.env', 'data/keep.db', 'plain.txt', 'secrets/b']);
  assert.match((await me.inside('true', ['--hide', '*.typo'])).stderr, /--hide "\*\.typo" hides nothing/);
});

test('a tracked, unmodified file stays visible with a warning, so git status is clean', async () => {
  const me = user(canaries(['.env.test', '.env.staging', 'secrets/.gitkeep']));
  await me.host(`${GIT_INIT}; echo canary > secrets/token`);
  const result = await me.inside('git status --short');
  assert.equal(assertRan(result), '');
  assert.match(result.stderr, /not hidden, because git tracks.*\.env\.test/);
  await me.host('echo canary-new >> .env.staging');
  assert.deepEqual(await readable(me), ['.env.test', 'secrets/.gitkeep']);
  assert.deepEqual(await readable(me, ['--hide', '.env.test']), ['secrets/.gitkeep']);
});

test('a link to a secret hides its target, and leads nowhere outside', async () => {
  const me = user({ 'settings/values': 'canary' });
  write(me.home, { outside: 'canary' });
  await me.host('ln -s settings/values .env; ln -s ../outside .env.local; ln -s .env.loop .env.loop');
  assert.equal(
    assertRan(await me.inside('cat .env settings/values .env.local 2>/dev/null; echo done')),
    'done\n',
  );
});

test('a secret cannot be brought into view for the next run (pitfall 17)', async () => {
  const me = user(canaries(['config/deep/.env', 'other.txt']));
  const result = await me.inside(`mv config node_modules; mv config/deep/.env plain; ln config/deep/.env copy
    python3 -c 'import os; os.rename("other.txt", "config/deep/moved.txt")' `);
  assertRan(result);
  assert.equal(result.stderr.match(/busy|cross-device/g).length, 3);
  await me.host('chmod 000 config');
  assert.equal(
    assertRan(await me.inside('chmod 755 config 2>/dev/null; cat config/deep/.env 2>/dev/null; echo done')),
    'done\n',
  );
});

test('a folder that can be listed but not entered cannot be opened up to read its secret', async () => {
  const me = user(canaries(['config/.env']));
  const script = 'chmod 755 config 2>/dev/null; cat config/.env 2>/dev/null; echo done';
  await me.host('chmod 644 config');
  assert.equal(assertRan(await me.inside(script)), 'done\n');
  assert.notEqual(await me.host(script), 'done\n');
});

test('files that the sandbox creates stay visible to it (pitfall 20)', async () => {
  const script = 'echo NEW=1 > .env; sleep 0.4; cat .env';
  assert.equal(assertRan(await user({ 'old/.env': 'x' }).inside(script)), 'NEW=1\n');
});

test('a hidden folder or file is hidden again when the host replaces it, however often', async () => {
  const me = user(canaries(['a b/.env', 'secrets/token']));
  const session = await me.session();
  for (const save of [
    'echo canary > new; mv new "a b/.env"',
    'mv "a b/.env" ../old; echo canary > "a b/.env"',
    'mv secrets ../gone; mkdir secrets; echo canary > secrets/t',
  ]) {
    await me.host(save);
    assert.equal(await session.ask('while grep -rq canary .; do sleep 0.02; done; echo hidden'), 'hidden\n');
  }
  assertRan(await session.end());
});

test('the run ends if a replaced secret cannot be hidden again', async () => {
  const me = user(
    canaries(['.env']),
    {},
    replacing({ '/usr/bin/mount': '/bin/false', '/usr/bin/perl': '/etc/passwd' }),
  );
  const session = await me.session();
  await me.host('echo canary > new; mv new .env');
  const result = await session.ended;
  assertRan(result, 125);
  assert.match(result.stderr, /\.env" was replaced and could not be protected again/);
});

test('a folder of thousands is one mask; thousands of masks are refused by pattern', async () => {
  const me = user(canaries(Array.from({ length: 5001 }, (_, index) => `dumps/${index}.sql`)));
  const refused = await me.inside('true', ['--hide', '*.sql']);
  assertRan(refused, 125);
  assert.match(refused.stderr, /5001 paths would be hidden or read-only, over the limit of 5000.*\*\.sql/);
  assert.deepEqual(await readable(me, ['--hide', 'dumps']), []);
});

test('a socket in the project does not lead out (pitfall 22)', async (t) => {
  const me = user();
  const server = createServer((socket) => socket.end('from the host')).listen(join(me.project, 'host.sock'));
  t.after(() => server.close());
  const script = `python3 -c 'import socket as s; c = s.socket(s.AF_UNIX); c.connect("host.sock"); print(c.recv(99).decode())' 2>/dev/null`;
  assertRan(await me.inside(script), 1);
  assert.equal(assertRan(await me.inside(script, ['--reveal', 'host.sock'])), 'from the host\n');
});

test('a secret under a name that is not UTF-8 stops the start, and other such names do not', async () => {
  const me = user();
  await me.host(String.raw`mkdir $'caf\xe9'; echo x > $'caf\xe9/menu'`);
  assertRan(await me.inside('cat caf*/menu'));
  await me.host(String.raw`echo x > $'caf\xe9/.env'`);
  assert.match((await me.inside('true')).stderr, /cannot hide "caf\\xe9\/\.env": its name is not UTF-8/);
});
