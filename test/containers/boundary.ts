import assert from 'node:assert/strict';
import { createHash, randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { after, before, describe, it } from 'node:test';
import { eventually, GIT_INIT, read, snapshot } from '../support/machine.js';
import { newUser, TIME_LIMIT } from './users.js';

const KEY = 'real-key-that-stays-outside';
const sha256 = (bytes) => createHash('sha256').update(bytes).digest('hex');

/** What every back end promises about files, processes and the network. `place()` gives the bed and the flags. */
export function boundarySuite(place) {
  describe('the boundary', TIME_LIMIT, () => {
    let bed, user, session, atStart;
    const ask = (script) => session.ask(script);
    const works = async (script) => (await ask(`(${script}) >/dev/null 2>&1; echo $?`)) === '0';
    const large = randomBytes(8 * 2 ** 20);

    before(async () => {
      ({ bed } = place());
      const files = { 'notes.txt': 'notes', 'app/.vscode/tasks.json': '{}', 'odd, "name"=x/.envrc': 'true' };
      user = newUser(bed, place().flags, files, {
        API_KEY: KEY,
        STRAY: 'stray-value',
        GIVEN: "it's\n$given",
      });
      await user.host(`${GIT_INIT}
        mkdir -p secrets app/deep ~/.ssh ~/shown ~/shared
        echo canary | tee .env app/deep/.env secrets/key.txt ~/.ssh/id_rsa ~/shown/file
        printf 'fund=false\\n_authToken=canary\\n' >.npmrc`);
      atStart = snapshot(user.project);
      for (const host of ['allowed.test', 'refused.test', 'later.test']) await bed.serve(host);
      await bed.serve('api.test', (request, response) =>
        response.end(`got ${request.headers['x-key'] === KEY}`),
      );
      await bed.serve('echo.test', (request, response) => request.pipe(response));
      await bed.serve('large.test', (_, response) => response.end(large));
      await bed.listen('0.0.0.0', 7001, (socket) => socket.end('HTTP/1.0 200 OK\r\n\r\nhost service'));
      await bed.listen('0.0.0.0', 7002, (socket) => socket.end('HTTP/1.0 200 OK\r\n\r\nhost service'));
      session = await user.session([
        ...['allowed.test', 'echo.test', 'large.test'].flatMap((host) => ['--allow', host]),
        ...['--secret', 'API_KEY@api.test', '--env', 'GIVEN', '--host-port', '7001', '--publish', '7003'],
        ...['--ro', '../shown', '--rw', '../shared'],
      ]);
    });
    after(() => session?.end());

    it('leaves the project as it was', () => assert.deepEqual(snapshot(user.project), atStart));

    it('writes the project as its owner, and granted folders as granted', async () => {
      assert.equal(
        await ask('id -u; id -un; pwd; cat ~/shown/file'),
        `1000\ntester\n${user.project}\ncanary`,
      );
      assert.ok(await works('echo new >app/made && echo new >~/shared/made'));
      if (place().mac?.ignoresCase) {
        assert.match(await user.host('test ! -e app/made; sbx diff'), /app\/made/);
      } else assert.equal(statSync(join(user.project, 'app/made')).uid, 1000);
      assert.equal(read(user.home, 'shared/made'), 'new\n');
      assert.ok(!(await works('touch ~/shown/made')));
    });

    it('has a private home, scratch folders that run programs, and a read-only system', async () => {
      assert.ok(await works('touch ~/private && cp /bin/true /tmp/true && /tmp/true && touch /var/tmp/made'));
      assert.ok(!(await works('test -e ~/.ssh')));
      await user.host('test -e ~/.ssh/id_rsa && test ! -e ~/private');
      for (const folder of ['', '/usr', '/etc', '/run/sbx']) {
        assert.match(await ask(`touch ${folder}/made`), /Read-only/);
      }
    });

    it('shows secrets as empty, and settings without their credentials', async () => {
      assert.equal(await ask('cat notes.txt .env app/deep/.env; ls -A secrets'), 'notes');
      assert.match(await ask('cat .npmrc'), /fund=false/);
      assert.equal(await ask('grep -rs canary .'), '');
      for (const script of ['echo x >.env', 'touch secrets/made', 'rm .env']) {
        assert.ok(!(await works(script)), script);
      }
    });

    it('keeps git and host-run files read-only, and the folders above them in place', async () => {
      assert.match(await ask('git log --oneline; git status --short'), /first/);
      assert.ok(await works('mkdir free && mv free freed && mv notes.txt app && mv app/notes.txt .'));
      const attempts = [
        'touch .git/hooks/x',
        'mv .git g',
        'echo x >app/.vscode/tasks.json',
        'echo x >odd*/.envrc',
      ];
      for (const script of [...attempts, 'mv app moved', 'mv app/deep app/moved', 'mv odd* moved']) {
        assert.ok(!(await works(script)), script);
      }
    });

    it('gives no capability, no new privilege and no new user namespace', async () => {
      const status = await ask('cat /proc/self/status');
      for (const line of [/CapEff:\s0+\n/, /CapBnd:\s0+\n/, /NoNewPrivs:\s1/]) assert.match(status, line);
      await user.host('unshare --user true');
      assert.match(await ask('unshare --user true'), /not permitted|No space/);
      assert.equal(await ask('ls /proc/self/fd | xargs'), '0 1 2 3');
    });

    it('has no socket that leads to sbx', async () => {
      assert.equal(
        await ask('find /run/sbx -name briefing.md -o -type s 2>/dev/null'),
        '/run/sbx/briefing.md',
      );
    });

    it('passes only the variables that were asked for, and none on a command line', async () => {
      assert.equal(await ask('echo "$GIVEN"'), "it's\n$given");
      const everywhere = await ask('cat /proc/[0-9]*/environ /run/*/* 2>/dev/null | tr "\\0" "\\n"');
      assert.match(everywhere, /API_KEY=/);
      assert.doesNotMatch(everywhere, new RegExp(`${KEY}|stray-value`));
      const commandLines = await user.host('cat /proc/[0-9]*/cmdline || true');
      assert.match(commandLines, /--host-port/);
      assert.doesNotMatch(commandLines, new RegExp(`${KEY}|\\$given`));
    });

    it('reaches allowed hosts, with the key added outside', async () => {
      assert.equal(await ask('curl -sS https://allowed.test'), 'hello from allowed.test');
      assert.equal(await ask('curl -sS -H "x-key: $API_KEY" https://api.test'), 'got true');
    });

    it('refuses other hosts without a lookup, and has no way around the proxy', async () => {
      assert.match(await ask('curl -sS https://refused.test'), /403/);
      const address = bed.resolve('refused.test');
      for (const url of [
        'https://refused.test',
        `https://${address}`,
        `${bed.ownAddress}:7002`,
        'localhost:7002',
      ]) {
        assert.match(await ask(`curl -sSk -m 20 --noproxy '*' ${url}`), /^curl: \([67]\)/, url);
      }
      assert.ok(!bed.lookups.includes('refused.test'));
      assert.equal(await user.host(`curl -sS ${bed.ownAddress}:7002`), 'host service');
      assert.match((await user.sbx(['log', '--json'])).stdout, /"deny".*"refused\.test"/);
    });

    it('takes new rules while it runs', async () => {
      assert.match(await ask('curl -sS https://later.test'), /403/);
      await user.host('sbx allow later.test');
      assert.equal(await ask('curl -sS https://later.test'), 'hello from later.test');
    });

    it('carries large and parallel transfers intact', async () => {
      const parallel = 'for i in 1 2 3; do curl -sS https://large.test | sha256sum & done; wait';
      assert.deepEqual((await ask(parallel)).split('\n'), Array(3).fill(`${sha256(large)}  -`));
      const roundTrip =
        'curl -sS https://large.test | curl -sS --data-binary @- https://echo.test | sha256sum';
      assert.equal(await ask(roundTrip), `${sha256(large)}  -`);
    });

    it('joins ports in both directions, with half-close', async () => {
      assert.equal(await ask('curl -sS localhost:7001'), 'host service');
      const server = `require('net').createServer({ allowHalfOpen: true }, async (socket) => {
        const hash = require('crypto').createHash('sha256');
        socket.on('data', (chunk) => hash.update(chunk)).on('end', () => socket.end(hash.digest('hex')));
      }).listen(7003, '127.0.0.1', () => require('fs').writeFileSync('/tmp/listening', ''))`;
      await ask(`node -e "${server}" >/dev/null 2>&1 &`);
      await eventually(() => works('test -e /tmp/listening'));
      const socket = Object.assign(await bed.connect('127.0.0.1', 7003), { allowHalfOpen: true });
      assert.equal((await socket.end(large).toArray()).join(''), sha256(large));
    });

    it('ends with nothing left running, and reports what was refused', async () => {
      await ask('setsid sleep 86401 >/dev/null 2>&1 &');
      await eventually(async () => (await bed.run(['pgrep', '-fx', 'sleep 86401'])).status === 0);
      const { status, stderr } = await session.end();
      assert.equal(status, 0, stderr);
      assert.match(stderr, /--allow refused\.test/);
      assert.equal((await bed.run(['pgrep', '-fx', 'sleep 86401'])).status, 1);
    });
  });
}
