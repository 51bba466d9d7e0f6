import assert from 'node:assert/strict';
import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, eventually, openMachine, read, write } from '../support/machine.js';

const { lab, user } = await openMachine();

test('programs find the processors, the time zone and the mounts, but not who the machine is', async () => {
  const me = user();
  const script = `lscpu | grep -e '^CPU(s)' -e ^Thread; cat /etc/timezone /etc/debian_version 2>&1; grep -c ' /proc proc' /etc/mtab | sed 's/[1-9].*/some/'`;
  assert.equal(assertRan(await me.inside(script)), await me.host(script));
  const identity = assertRan(await me.inside('cat /etc/machine-id; ls /sys /sys/devices | xargs'));
  assert.match(identity, /^[0-9a-f]{32}\n\/sys: devices \/sys\/devices: system\n$/);
  assert.notEqual(identity.split('\n')[0], (await me.host('cat /etc/machine-id || true')).trim());
});

test('the files of /etc read as outside, cannot be changed, and leave no descriptor behind', async () => {
  const me = user();
  const script = 'cd /etc; stat -c "%n %a %s" ld.so.cache ssl/openssl.cnf; cksum ld.so.cache ssl/openssl.cnf';
  assert.equal(assertRan(await me.inside(script)), await me.host(script));
  const change = await me.inside('chmod 666 /etc/ld.so.cache; echo >> /etc/ld.so.cache; ls -l /proc/*/fd');
  assert.equal(change.stderr.match(/Read-only file system/g).length, 2);
  assert.doesNotMatch(assertRan(change), /\/etc\//);
  assert.equal(assertRan(await me.inside(script, ['--ro', '/etc/ssl'])), await me.host(script));
});

test('a device is refused by name, since it could not be opened', async () => {
  const result = await user().inside('true', ['--rw', '/dev/zero']);
  assertRan(result, 125);
  assert.match(result.stderr, /\/dev\/zero.* is a device/);
});

test("a server inside answers at 0.0.0.0 and at the sandbox's own name", async () => {
  const script = `node -e 'const server = http.createServer((_, response) => response.end("own")).listen(8123, () =>
    child_process.exec("curl -s 0.0.0.0:8123 $(hostname):8123", (_, output) => { console.log(output); server.close(); }))'`;
  assert.equal(assertRan(await user().inside(script)), 'ownown\n');
});

test('--nested allows user namespaces, in which masks hold, also once renewed', async () => {
  const me = user({ '.env': 'A=canary', 'plain.txt': 'plain\n' });
  assertRan(await me.inside('unshare --user true'), 1);
  const session = await me.session(['--nested']);
  const nested = (script) => session.ask(`unshare --map-root-user --net --pid --fork sh -c '${script}'`);
  assert.equal(await nested('id -u; cat .env plain.txt'), '0\nplain\n');
  assert.equal(await nested('umount .env 2>/dev/null || echo held; cat .env'), 'held\n');
  assert.match(await nested('unshare --mount true'), /not permitted/);
  assert.match(await session.ask('unshare --user --mount true'), /not permitted/);

  await session.ask(
    `unshare --map-root-user sh -c 'touch /tmp/in; until [ -e /tmp/go ]; do sleep 0.05; done; cat .env plain.txt > seen.part; mv seen.part seen' &`,
  );
  await eventually(async () => (await session.ask('ls /tmp')).includes('in'));
  write(me.project, { next: 'A=canary2' });
  renameSync(join(me.project, 'next'), join(me.project, '.env'));
  await eventually(async () => (await session.ask('cat .env')) === '');
  await session.ask('touch /tmp/go');
  await eventually(() => existsSync(join(me.project, 'seen')));
  assert.equal(read(me.project, 'seen'), 'plain\n');
  await session.end();
});

test('a refused connection to a port that the host serves is reported with --host-port', async () => {
  const me = user();
  for (const [address, port] of [
    ['127.0.0.1', 5432],
    ['::1', 5433],
    ['127.0.0.1', 5434],
  ]) {
    await lab.listen(address, port, (socket) => socket.end('served\n'));
  }
  const refused = await me.inside(
    'for place in 127.0.0.1/5432 ::1/5433 127.0.0.1/5999 127.0.0.1/5432; do cat < /dev/tcp/$place; done',
  );
  assert.deepEqual(refused.stderr.match(/--host-port \d+/g).sort(), ['--host-port 5432', '--host-port 5433']);
  const allowed = await me.inside('cat < /dev/tcp/127.0.0.1/5432', ['--host-port', '5432']);
  assert.equal(assertRan(allowed), 'served\n');
  assert.doesNotMatch(allowed.stderr, /refused/);
});

for (const home of ['project', 'tmp']) {
  test(`files written outside the project are listed at exit and kept, with --home ${home}`, async () => {
    const me = user();
    const script =
      'mkdir -p ~/Downloads ~/.cache ../newsvc; echo report > ~/Downloads/report.md; touch ~/.cache/x ../newsvc/README.md';
    const { stderr } = await me.inside(script, ['--home', home]);
    assert.match(stderr, /not in your home: ~\/Downloads\/report.md, ~\/newsvc\/README.md\.\n/);
    assert.equal(read(/Kept .*in (\/.*)/.exec(stderr)[1], 'Downloads/report.md'), 'report\n');
    assert.doesNotMatch((await me.inside('touch file', ['--home', home])).stderr, /written outside/);
  });
}

test('the briefing tells of ports, paths and caches', async () => {
  const me = user();
  write(me.home, { 'notes/a': '', '.m2/repository/a': '' });
  const flags = ['--host-port', '5440', '--publish', '5441', '--ro', '~/notes', '--cache', 'maven'];
  assert.match(
    assertRan(await me.inside('cat /run/sbx/briefing.md', flags)),
    /can reach: 5440.*can open: 5441[^]*home\/notes" \(read-only\)[^]*offline here: maven/,
  );
});
