import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import {
  assertRan,
  captureForbidden,
  GIT_INIT,
  openMachine,
  read,
  replacing,
  sbxBin,
  throughExec,
  write,
} from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user: plainUser } = await openMachine();
await lab.serve('allowed.test');
await lab.serve('allowed.test', undefined, { port: 8443, tls: true });
await lab.serve('unlisted.test');
lab.resolve('inner.test', '10.1.2.3');
await lab.serve('inner.test');
const raw = await lab.listen('raw.test', 443, (socket) => socket.on('error', () => {}).end('raw reply'));

const withBubblewrap = (tool) => ({ env: { SBX_BWRAP: join(toolBin(tool), 'bwrap') }, options: needs(tool) });
const MACHINES = {
  'with capture': {},
  'with no Perl, so that Node opens the sockets': { wrapper: replacing({ '/usr/bin/perl': '/etc/passwd' }) },
  'where the system forbids capture': { wrapper: captureForbidden() },
  'through sbx exec': { wrapper: throughExec },
  'on bubblewrap 0.4, which lacks --disable-userns as 0.6 does': withBubblewrap('bwrap-0.4'),
};

for (const [name, { env = {}, wrapper, options = {} }] of Object.entries(MACHINES)) {
  describe(name, options, () => {
    const user = (files, more) => plainUser(files, { ...env, ...more }, wrapper);

    test('an allowed host answers; another host and another port do not', async () => {
      const script =
        'for url in allowed.test unlisted.test allowed.test:8443; do curl -s https://$url; echo " $?"; done';
      const closed = await user().inside(script, ['--allow', 'allowed.test']);
      assert.equal(assertRan(closed), 'hello from allowed.test 0\n 56\n 56\n');
      assert.match(closed.stderr, /--allow unlisted\.test --allow allowed\.test:8443/);
      const open = await user().inside(script, ['--allow', 'allowed.test:*', '--allow', 'unlisted.test']);
      assert.equal(assertRan(open).match(/hello/g).length, 3);
    });

    test('with no rule there is no network, with the proxy or without (pitfalls 1 and 7)', async () => {
      const script = `curl -s https://allowed.test; echo $?
        curl -s --noproxy '*' https://allowed.test; echo $?
        python3 -c 'import urllib.request as u; u.build_opener(u.ProxyHandler({})).open("https://allowed.test")' 2>/dev/null; echo $?
        cat 2>/dev/null </dev/tcp/${raw.address}/443; echo $?`;
      const before = lab.lookups.length;
      assert.equal(assertRan(await user().inside(script)), '56\n6\n1\n1\n');
      assert.deepEqual(lab.lookups.slice(before), []);
      assert.equal(
        await user().host(script),
        'hello from allowed.test0\nhello from allowed.test0\n0\nraw reply0\n',
      );
    });

    test('an allowed name that resolves to a private address needs --allow-private (pitfall 4)', async () => {
      const refused = await user().inside('curl -s https://inner.test', ['--allow', 'inner.test']);
      assertRan(refused, 56);
      assert.match(refused.stderr, /10\.1\.2\.3.*\n[^]*--allow-private inner\.test/);
      const allowed = await user().inside('curl -s https://inner.test', ['--allow-private', 'inner.test']);
      assert.equal(assertRan(allowed), 'hello from inner.test');
    });

    test('the project is writable at its real path, and nothing else of the host is there (pitfall 22)', async () => {
      const me = user({ 'a.txt': 'a' });
      write(me.root, { 'home/.ssh/id_rsa': 'private', 'beside.txt': 'beside' });
      const script = `pwd; echo b > b.txt; cat ~/.ssh/id_rsa ${me.root}/beside.txt /etc/shadow 2>/dev/null
        touch /usr/x /etc/x /x 2>&1 | grep -c Read-only; ls -A /tmp /run | xargs`;
      assert.equal(assertRan(await me.inside(script)), `${me.project}\n3\n/run: sbx /tmp:\n`);
      assert.equal(read(me.project, 'b.txt'), 'b\n');
      assert.equal(assertRan(await me.inside('cat ~/.ssh/id_rsa', ['--ro', '~/.ssh/id_rsa'])), 'private');
    });

    test('.git is read-only and secrets are empty, also after the host replaces them (pitfall 16)', async () => {
      const me = user({ 'a.txt': 'a' });
      await me.host(`${GIT_INIT}; echo TOKEN=1 > .env`);
      const session = await me.session();
      assert.match(await session.ask('echo x > .git/hooks/pre-commit; mv .git away'), /Read-only[^]*busy/);
      assert.equal(await session.ask('git log --format=%s; cat .env'), 'first\n');
      await me.host('echo TOKEN=2 > saved; mv saved .env');
      assert.equal(await session.ask('while [ -s .env ]; do sleep 0.02; done; echo hidden'), 'hidden\n');
      assertRan(await session.end());
      assert.equal(existsSync(join(me.project, '.git/hooks/pre-commit')), false);
    });

    test('variables are an allowlist, and no value is on a command line (pitfall 24)', async () => {
      const me = user({}, { UNLISTED: 'canary-one', PASSED: 'canary-two' });
      const script =
        'cat /proc/1/environ /proc/[0-9]*/cmdline | tr "\\0" " " | grep -c "canary-[ot]"; echo "$UNLISTED,$PASSED,$SET"';
      const result = await me.inside(script, ['--env', 'PASSED', '--env', 'SET=canary-three']);
      assert.equal(assertRan(result), '0\n,canary-two,canary-three\n');
    });

    test('no descriptor but 0, 1 and 2 is inherited', async () => {
      const me = user({ 'open.txt': '' });
      const list = `bash -c 'ls /proc/$$/fd; true'`;
      const withStrays = (command) =>
        me.host(`exec 7<open.txt 40<open.txt 211<open.txt; ${command} | sort -n | xargs`);
      assert.match(await withStrays(list), /^0 1 2 7 .*\b40 .*\b211\b/);
      assert.equal(await withStrays(`${me.wrapper.join(' ')} node ${sbxBin} run -- ${list}`), '0 1 2\n');
    });

    test('there are no capabilities and no new user namespaces, even for root (pitfall 25)', async () => {
      const script = 'unshare -r true 2>/dev/null; echo $?; grep CapEff /proc/self/status | cut -f2';
      assert.match(await user().host(script), /^0\n/);
      for (const root of [false, true]) {
        assert.equal(assertRan(await user().inside(script, [], { root })), '1\n0000000000000000\n');
      }
    });

    test('a published port and a host port both work', async () => {
      const { port } = await lab.listen('127.0.0.1', 0, (socket) => socket.end('from the host'));
      const session = await user({ 'page.txt': 'from inside' }).session([
        '--host-port',
        `${port}`,
        '--publish',
        '5173',
      ]);
      assert.equal(await session.ask(`cat </dev/tcp/127.0.0.1/${port}`), 'from the host');
      await session.ask(
        'python3 -m http.server 5173 &>/dev/null & until curl -s localhost:5173; do sleep 0.05; done',
      );
      assert.equal(await user().host('curl -sS http://127.0.0.1:5173/page.txt'), 'from inside');
      assertRan(await session.end());
    });
  });
}
