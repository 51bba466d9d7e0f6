import assert from 'node:assert/strict';
import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, it } from 'node:test';
import { assertRan, checkout, eventually, GIT_INIT } from '../support/machine.js';
import { newUser, TIME_LIMIT } from './users.js';

const COPY_STAYS = "the sandbox works on a copy, which the host's changes do not reach";

/** What every back end promises about statuses, signals and the terminal. */
export function lifetimeSuite(place) {
  const user = (files) => newUser(place().bed, place().flags, files);
  const isOnCopy = () => place().mac?.ignoresCase;
  const isRunning = async (line) => (await place().bed.run(['pgrep', '-fx', line])).status === 0;

  describe('a run', TIME_LIMIT, () => {
    it('keeps arguments, the three streams and the status', async () => {
      const words = ['sh', '-c', 'cat; printf "[%s]" "$@"; echo aside >&2; exit 7', 'sh', '', 'a b', '$x\n'];
      const result = await user().sbx(['run', ...place().flags, '--quiet', '--', ...words], {
        input: 'in\x10\x11',
      });
      assert.equal(assertRan(result, 7), 'in\x10\x11[][a b][$x\n]');
      assert.equal(result.stderr, 'aside\n');
    });

    it('gives 127 for a missing command, and 124 after the timeout', async () => {
      assertRan(await user().sbx(['run', ...place().flags, '--', 'no-such-command']), 127);
      assertRan(await user().inside('sleep 1000', ['--timeout', '1s']), 124);
    });

    it('passes SIGTERM on', async () => {
      const me = user();
      const session = await me.session();
      await me.host(`kill -TERM ${session.pid}`);
      assert.equal((await session.ended).status, 143);
    });

    it('leaves nothing after SIGKILL, even when all inside is stopped', async () => {
      const me = user();
      const session = await me.session();
      await session.ask('setsid sleep 86402 >/dev/null 2>&1 &');
      await eventually(() => isRunning('sleep 86402'));
      const { engine } = place();
      if (engine) assert.equal(await session.ask('pkill -c -STOP -x sbx-bridge'), '1');
      await me.host(`kill -KILL ${session.pid}`);
      await eventually(async () => !(await isRunning('sleep 86402')));
      if (engine) await eventually(async () => (await me.host(`${engine} ps --all --quiet`)) === '');
      assert.equal(await me.host('ls -A'), '');
    });

    it('does not go on with a secret that the host has replaced', async (t) => {
      if (isOnCopy()) return t.skip(COPY_STAYS);
      const me = user({ '.env': 'old', 'plain.txt': 'old' });
      const session = await me.session();
      await me.host('echo edited >>.env; echo new >draft; mv draft plain.txt');
      assert.equal(await session.ask('sleep 0.3; cat .env plain.txt'), 'new');
      await me.host('echo new >draft; mv draft .env');
      // The bed's Docker runs as root, and its Podman is rootless.
      if (place().engine !== 'docker') {
        await eventually(async () => (await session.ask('cat .env')) === '');
        await me.host('echo newer >draft; mv draft .env');
        await eventually(async () => (await session.ask('cat .env')) === '');
        return assertRan(await session.end());
      }
      const { status, stderr } = await session.ended;
      assert.equal(status, 125);
      assert.match(stderr, /\.env" was replaced and could not be protected again/);
    });

    it('runs a further command confined as the first, and grants or refuses by name', async () => {
      const me = user({ '.env': 'canary' });
      const session = await me.session(['--env', 'GIVEN=value']);
      const look = `grep -E "^(Cap|Seccomp|NoNewPrivs|Uid)" /proc/self/status; readlink /proc/self/ns/{mnt,net,pid,user}; cat .env /tmp/note; echo $GIVEN $PWD`;
      const first = await session.ask(`echo shared >/tmp/note; ${look}`);
      assert.equal(assertRan(await me.sbx(['exec', 'bash', '-c', `${look}; exit 3`]), 3).trim(), first);
      const terminal = await me.terminal();
      terminal.type(`sbx exec -- sh -c 'stty size; read -r word; echo "got $word"; exit 4'; echo status $?`);
      await terminal.waitFor(place().mac ? /not a terminal[^]*^stty: /m : /^40 120/m);
      terminal.type('hello');
      await terminal.waitFor(/got hello\s+status 4/);

      const { port } = await place().bed.listen('127.0.0.1', 0, (socket) => socket.end('from the host'));
      assertRan(await me.sbx(['allow', `localhost:${port}`, '--publish', `7105:7106`]));
      assert.equal(await session.ask(`cat </dev/tcp/127.0.0.1/${port}`), 'from the host');
      await session.ask(`node -e 'net.createServer((s) => s.end("from inside")).listen(7106)' &>/dev/null &
        until cat </dev/tcp/127.0.0.1/7106; do sleep 0.05; done`);
      assert.equal(await me.host('cat </dev/tcp/127.0.0.1/7105'), 'from inside');
      await me.host('echo note >~/note');
      const { stderr } = await me.sbx(['allow', '--ro', '~/note']);
      if (place().engine) {
        assert.match(stderr, /--ro cannot add .* cannot add a mount to a running container/);
      } else assert.equal(await session.ask('cat ~/note'), 'note');
      assertRan(await session.end());
    });

    it('follows the project and a folder that the host renames', async (t) => {
      if (place().mac) return t.skip(isOnCopy() ? COPY_STAYS : 'without /proc a rename ends the run');
      const me = user({ 'app/.env': 'old' });
      const session = await me.session();
      await me.host('mv app web; mv ../project ../renamed');
      assert.equal(await session.ask('sleep 0.3; cat web/.env; echo running'), 'running');
      writeFileSync(join(me.home, 'renamed/draft'), 'new');
      renameSync(join(me.home, 'renamed/draft'), join(me.home, 'renamed/web/.env'));
      if (place().engine !== 'docker') {
        await eventually(async () => (await session.ask('cat web/.env')) === '');
        return assertRan(await session.end());
      }
      const { status, stderr } = await session.ended;
      assert.equal(status, 125);
      assert.match(stderr, /web\/\.env" was replaced and could not be protected again/);
    });

    it('holds changes back for review, and brings commits out', async () => {
      const me = user({ 'notes.txt': 'old', 'app/.envrc': 'true' });
      await me.host(`${GIT_INIT}; echo canary >app/.env`);
      const edit = 'cat app/.env; echo new >notes.txt; ! touch app/.envrc';
      assert.equal(assertRan(await me.inside(edit, ['--review'])), '');
      assert.equal(await me.host('cat notes.txt; sbx apply --yes >&2; cat notes.txt'), 'oldnew\n');
      const commit = 'git -c user.name=Tester -c user.email=tester@example.com commit -qam second';
      assertRan(await me.inside(commit, ['--git', 'commit']));
      if (isOnCopy()) await me.host('sbx apply --yes');
      assert.equal(await me.host('git log --format=%s'), 'second\nfirst\n');
    });

    it('feels native on a terminal: size, keys, Ctrl-C, Ctrl-Z and fg', async () => {
      const program = `const say = (text) => console.log(text, process.stdout.getWindowSize().join('x'));
        process.stdout.on('resize', () => say('resized'));
        process.once('SIGINT', () => say('interrupted')).on('SIGCONT', () => say('continued'));
        process.stdin.on('data', (line) => say('read ' + line.toString('hex')));
        say('started');`;
      const terminal = await user({ 'program.cjs': program }).terminal();
      terminal.type(`mode=$(stty -g); sbx run ${place().flags.join(' ')} -- node program.cjs`);
      await terminal.waitFor(/^started 120x40/m);
      terminal.resize(100, 30);
      await terminal.waitFor(/^resized 100x30/m);
      terminal.press('C-p', 'C-p', 'Enter');
      await terminal.waitFor(/^read 10100a/m);
      terminal.press('C-c');
      await terminal.waitFor(/interrupted/);
      terminal.press('C-z');
      await terminal.waitFor(/Stopped.*\n\$$/);
      terminal.type('fg; echo status $?; [ "$mode" = "$(stty -g)" ] && echo mode kept');
      await terminal.waitFor(/^continued/m);
      terminal.type('a');
      await terminal.waitFor(/^read 610a/m);
      terminal.press('C-c');
      const screen = await terminal.waitFor(/status 130\nmode kept|\^C\n?\$$/);
      assert.equal(screen.match(/interrupted/g).length, 1);
    });

    it('shows all that a command wrote before it stopped itself, and then the prompt', async () => {
      const script = '#!/bin/sh\nseq 30000\nkill -TSTP 0\nread -r line\necho "got [$line]"\n';
      const terminal = await user({ script }).terminal();
      terminal.type(`sbx run ${place().flags.join(' ')} -- ./script`);
      assert.match(await terminal.waitFor(/Stopped.*\n\$$/), /^30000\n+.*Stopped/m);
      terminal.type('fg');
      terminal.type('word');
      await terminal.waitFor(
        isOnCopy() ? /^got \[word\]\nsbx: nothing changed.*\n\$$/m : /^got \[word\]\n\$$/m,
      );
    });

    it('starts each line of a refusal at the margin of a raw terminal', async () => {
      const terminal = await user().terminal();
      terminal.type(
        `sbx run ${place().flags.join(' ')} -- sh -c 'stty raw; curl -s https://refused.test; sleep 1'`,
      );
      assert.match(await terminal.waitFor(/To allow it now/), /^ {5}To allow it now/m);
      await terminal.waitFor(/\$$/);
    });

    it('leaves the signals of a program that uses the library alone', async () => {
      const pairs = place()
        .flags.join(' ')
        .matchAll(/--(\w+)[ =](\S+)/g);
      const options = Object.fromEntries([...pairs].map(([, name, value]) => [name, value]));
      const program = `const { run } = require('${checkout}/packages/core/dist/index.cjs');
        // Node adds a handler of its own when a terminal's stream is first used.
        for (const stream of [process.stdout, process.stderr]) stream.write('');
        const added = [];
        process.on('newListener', (name) => /^SIG/.test(name) && added.push(name));
        run({ ...${JSON.stringify(options)}, command: ['echo', 'ran'] })
          .then(({ status }) => console.log('status', status, 'handlers', added));`;
      const terminal = await user({ 'program.cjs': program }).terminal();
      terminal.type(`${process.execPath} program.cjs`);
      assert.match(await terminal.waitFor(/handlers \[.*\]/), /^ran\nstatus 0 handlers \[\]$/m);
    });

    it('takes keys, Ctrl-Z and Ctrl-C from a terminal while its output is piped', async () => {
      const script =
        '#!/bin/sh\ntrap "echo caught >caught; exit 3" INT\necho ready\nwhile read -r line; do echo "got $line"; done\n';
      const me = user({ script });
      const terminal = await me.terminal();
      terminal.type(`sbx run ${place().flags.join(' ')} -- ./script | cat`);
      await terminal.waitFor(/^ready/m);
      terminal.press('C-z');
      await terminal.waitFor(/Stopped.*\n\$$/);
      terminal.type('fg');
      terminal.type('word');
      await terminal.waitFor(/^got word/m);
      terminal.press('C-c');
      await terminal.waitFor(/\$$/);
      if (isOnCopy()) await me.host('sbx apply --yes');
      await me.host('test -e caught');
    });
  });
}
