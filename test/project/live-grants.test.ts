import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import {
  assertRan,
  captureForbidden,
  eventually,
  GIT_INIT,
  openMachine,
  read,
  write,
} from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
await lab.serve('later.test');
const { port } = await lab.listen('127.0.0.1', 0, (socket) =>
  socket.on('error', () => {}).end('from the host'),
);

async function assertRefused(me, args, reason) {
  const { status, stderr } = await me.sbx(['allow', ...args]);
  assert.match(stderr, reason);
  assert.notEqual(status, 0);
}

for (const [name, wrapper] of Object.entries({ 'with capture': [], 'without capture': captureForbidden() })) {
  test(`files and folders appear at their real paths, ${name}`, async () => {
    const me = user({}, {}, wrapper);
    write(me.root, {
      'home/Downloads/shot.png': 'picture',
      'home/Downloads/other': '',
      'data/out/old': 'old',
    });
    await me.host('ln -s ../data/out ~/out');
    const session = await me.session();
    assert.match(await session.ask('cat ~/Downloads/shot.png'), /No such file/);
    assertRan(await me.sbx(['allow', '--ro', '~/Downloads/shot.png', '--rw', '~/out']));
    assert.equal(
      await session.ask('ls ~/Downloads; cat ~/Downloads/shot.png ~/out/old'),
      'shot.png\npictureold',
    );
    assert.match(await session.ask('echo x >~/Downloads/shot.png'), /Read-only/);
    assert.match(await session.ask('touch /new'), /Read-only/);
    assert.equal(await session.ask('echo made >~/out/new'), '');
    assert.equal(read(me.root, 'data/out/new'), 'made\n');
    assert.match(assertRan(await me.sbx(['why', '~/out/new'])), /writable.*sbx allow/);
    const runs = `${me.home}/.local/state/sbx/runs`;
    assert.deepEqual(JSON.parse(await me.host(`cat ${runs}/*/run.json`)).granted, [
      join(me.root, 'data/out'),
    ]);
    assert.doesNotMatch((await session.end()).stderr, /written outside/);
  });
}

test("masks and sbx's own folders stay hidden in a grant, also after the host replaces a file", async () => {
  const me = user();
  write(me.home, {
    'docs/a/key': 'canary',
    'docs/open': 'open',
    'docs/private/x': 'canary',
    '.local/note': 'note',
  });
  const session = await me.session(['--hide', '~/docs/a/key', '--hide', '~/docs/private']);
  await session.ask('sleep 1');
  assertRan(await me.sbx(['allow', '--rw', '~/docs', '--ro', '~/.local']));
  const look = 'cat ~/docs/a/key ~/docs/open ~/.local/note; ls -A ~/docs/private; ls -A ~/.local/state/sbx';
  assert.equal(await session.ask(look), 'opennote');
  assert.match(await session.ask('mv ~/docs/a ~/docs/b'), /busy/);
  await me.host('echo canary >~/docs/new; mv ~/docs/new ~/docs/a/key');
  await eventually(async () => (await session.ask(look)) === 'opennote');
  await assertRefused(me, ['--ro', '~/docs/private/x'], /is hidden/);
  assertRan(await session.end());
});

test('what a start refuses is refused, and so is what cannot change safely', async () => {
  const me = user({ '.env': 'canary', '.vscode/tasks.json': '{}', 'src/a': '' });
  write(me.home, { '.ssh/id': 'canary', 'shared/a': '', 'notes/a': 'note' });
  const session = await me.session();
  assertRan(await me.sbx(['allow', '--rw', '~/shared']));
  await session.ask('ln -s ~/.ssh planted; ln -s ~/.ssh ~/shared/planted; ln -s $PWD/src ~/notes');
  await assertRefused(me, ['--ro', '~'], /Name only the files or folders/);
  await assertRefused(me, ['--ro', '~/missing'], /does not exist/);
  await assertRefused(me, ['--ro', 'planted'], /a link that a sandbox can change/);
  await assertRefused(me, ['--ro', '~/shared/planted'], /a link that a sandbox can change/);
  await assertRefused(me, ['--ro', '~/notes'], /a link is in the way/);
  await assertRefused(me, ['--ro', '.env'], /is hidden/);
  await assertRefused(me, ['--ro', 'src'], /Start the sandbox again with --ro/);
  assert.equal(await session.ask('cat .env src/a ~/.ssh/id 2>/dev/null; rm ~/notes'), '');
  assertRan(await me.sbx(['allow', '--ro', '~/notes']));
  assert.equal(await session.ask('cat ~/notes/a'), 'note');
  assertRan(await me.sbx(['allow', '--rw', '~/notes']));
  assert.equal(await session.ask('echo widened >~/notes/a; cat ~/notes/a'), 'widened\n');
  assertRan(await session.end());
});

test('--rw opens a read-only file of the project as it does at a start, and no other', async () => {
  const files = {
    '.envrc': 'old',
    'app/.envrc': 'old',
    '.husky/pre-commit': 'old',
    '.husky/pre-push': 'old',
  };
  const flags = ['--rw', '.envrc', '--rw', '.husky/pre-commit'];
  const edit =
    'echo new >draft; mv draft .envrc; for name in app/.envrc .husky/*; do echo new >$name; done 2>/dev/null; grep -r new . | sort';
  const atStart = await user(files).inside(edit, flags);
  assert.equal(assertRan(atStart), './.envrc:new\n./.husky/pre-commit:new\n');

  const me = user(files);
  const session = await me.session();
  assert.match(await session.ask('echo new >.envrc'), /Read-only/);
  assertRan(await me.sbx(['allow', ...flags]));
  assert.equal(await session.ask(`sleep 0.3; ${edit}`), atStart.stdout);
  const afterStartLine = ({ stderr }) => stderr.slice(stderr.indexOf('\n'));
  assert.equal(afterStartLine(await session.end()), afterStartLine(atStart));
  assert.equal(read(me.project, '.envrc'), 'new\n');

  const reviewed = await me.session(['--review']);
  await assertRefused(me, ['--rw', '.envrc'], /Start the sandbox again with --rw/);
  assertRan(await reviewed.end());
});

test('ports open in both directions, and --save keeps grants for this repository', async () => {
  const me = user({ 'page.txt': 'from inside' });
  await me.host(`${GIT_INIT}; echo note >~/note; mkdir ~/elsewhere`);
  const session = await me.session();
  const dial = `cat </dev/tcp/127.0.0.1/${port}`;
  assert.match(await session.ask(dial), /refused/);
  await session.ask(
    'python3 -m http.server 3000 &>/dev/null & until curl -s localhost:3000; do sleep 0.05; done',
  );
  assertRan(
    await me.sbx(['allow', '--save', `localhost:${port}`, '--publish', '3001:3000', '--ro', '~/note']),
  );
  assert.equal(await session.ask(dial), 'from the host');
  assert.equal(await me.host('curl -sS 127.0.0.1:3001/page.txt'), 'from inside');
  assert.match(assertRan(await me.sbx(['why', `localhost:${port}`])), /allowed.*sbx allow/);
  await assertRefused(me, ['--host-port', '3000'], /both published and a host port/);
  await assertRefused(me, ['--publish', `${port}:4000`], /cannot listen on the host's port/);
  assertRan(await session.end());
  assert.equal(assertRan(await me.inside(`cat ~/note; ${dial}`)), 'note\nfrom the host');
  assertRan(await me.inside('cat ~/note', [], { cwd: join(me.home, 'elsewhere') }), 1);
});

test('with no sandbox, --save stores nothing that a start would refuse', async () => {
  const me = user();
  await assertRefused(me, ['--save', '--ro', '~/missing'], /does not exist/);
  assert.equal(existsSync(join(me.home, '.config/sbx/config.yaml')), false);
});

test('with no argument, the latest refusals are offered', needs('tmux'), async () => {
  const me = user();
  const session = await me.session();
  await assertRefused(me, [], /nothing to allow/);
  await session.ask(
    `cat </dev/tcp/127.0.0.1/${port}; curl -s https://first.test; curl -s https://later.test`,
  );
  const terminal = await me.terminal();
  terminal.type('sbx allow');
  await terminal.waitFor(/1\. \S+ allow later\.test[^]*Choose/);
  terminal.type('1');
  await terminal.waitFor(/allowed later\.test/);
  assert.equal(await session.ask('curl -s https://later.test'), 'hello from later.test');
  await assertRefused(
    me,
    [],
    new RegExp(`refusals:\\s+\\S+ allow first.test\\s+\\S+ allow --host-port ${port}\n`),
  );
  assertRan(await session.end());
});
