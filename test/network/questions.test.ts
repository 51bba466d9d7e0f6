import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { setTimeout as sleep } from 'node:timers/promises';
import { assertRan, checkout, eventually, openMachine, read, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const TIOCSTI_SWITCH = '/proc/sys/dev/tty/legacy_tiocsti';

const { lab, user } = await openMachine();
for (const name of ['a', 'b', 'c', 'd']) await lab.serve(`${name}.test`);

/** Waits for the question, and then for as long as a person takes to read it. */
async function readQuestion(terminal, target) {
  await terminal.waitFor(new RegExp(`sbx: allow ${target}`));
  await sleep(1000);
}

async function startScript(script, flags = '--ask', wrapper = '') {
  const me = user({ 'task.sh': script });
  const terminal = await me.terminal();
  terminal.type(`${wrapper} sbx run ${flags} -- bash task.sh; echo "status $?"`);
  return { me, terminal };
}

test('a key lets a waiting connection or lookup through, and a refusal is final', needs('tmux'), async () => {
  const { me, terminal } = await startScript(
    `curl -s https://a.test; echo; curl -s --noproxy '*' https://b.test; echo
     for try in 1 2; do curl -s https://c.test || echo "refused $try"; done`,
  );
  await readQuestion(terminal, 'a.test:443');
  terminal.press('C-y');
  await readQuestion(terminal, 'b.test');
  terminal.press('C-t');
  await readQuestion(terminal, 'c.test:443');
  terminal.press('Enter');
  const screen = await terminal.waitFor(/status 0/);
  assert.match(screen, /hello from a.test[^]*hello from b.test[^]*refused 1\s+refused 2/);
  assert.doesNotMatch(screen, /Ctrl-Y/);
  const later = await me.inside('for name in a b; do curl -s https://$name.test; done');
  assert.equal(later.stdout, 'hello from b.test');
});

const hasTiocsti = !existsSync(TIOCSTI_SWITCH) || read(TIOCSTI_SWITCH).trim() === '1';
const MARKED_PASTE = '\x1b[200~a\x19b\x1b[201~';

for (const [kernel, wrapper, canPutBack] of [
  ['this kernel', '', hasTiocsti],
  ['a kernel without TIOCSTI', `perl ${join(checkout, 'test/support/forbid-tiocsti.pl')}`, false],
]) {
  test(`type-ahead and pastes are no yes, and reach the command, on ${kernel}`, needs('tmux'), async () => {
    const { me, terminal } = await startScript(
      `stty -icanon -echo; echo ready; until [ -e go ]; do sleep 0.05; done
       curl -s https://a.test || echo refused a; head -c 1 >ahead
       curl -s https://b.test || echo refused b; head -c 16 >typed`,
      '--ask',
      wrapper,
    );
    await terminal.waitFor(/ready/);
    terminal.press('C-y');
    await me.host('touch go');
    // Where input cannot be put back, sbx leaves it unread and refuses without a question.
    if (canPutBack) {
      await readQuestion(terminal, 'a.test:443');
      terminal.press('Enter');
    }
    await readQuestion(terminal, 'b.test:443');
    terminal.press(MARKED_PASTE);
    await eventually(() => !/Ctrl-Y/.test(terminal.screen()), terminal.screen);
    if (canPutBack) await readQuestion(terminal, 'b.test:443');
    else await terminal.waitFor(/^refused b/m);
    terminal.press('n');
    await terminal.waitFor(/^refused a[^]*^refused b[^]*status 0/m);
    assert.equal(read(me.project, 'ahead'), '\x19');
    assert.equal(read(me.project, 'typed'), `${MARKED_PASTE}n`);
  });
}

test(
  'under a shell with job control, the bell rings and sbx allow lets the host through',
  needs('tmux'),
  async () => {
    const me = user();
    const terminal = await me.terminal();
    terminal.type(`sbx run --ask --env 'PS1=inside> ' -- bash --norc`);
    await terminal.waitFor(/^inside>/m);
    assert.equal(terminal.hasRung(), false);
    terminal.type('curl -s https://a.test');
    await terminal.waitFor(/refused a.test:443[^]*sbx\S* allow a.test/);
    assert.equal(terminal.hasRung(), true);
    assertRan(await me.sbx(['allow', 'a.test']));
    terminal.type('curl -s https://a.test; exit');
    await terminal.waitFor(/hello from a.test/);
  },
);

test(
  'a captured connection to another port is asked about, or refused with its rule',
  needs('tmux'),
  async () => {
    for (const port of [22, 5432]) {
      await lab.listen('db.test', port, (socket) => socket.end(`port ${port}\n`));
    }
    const { me, terminal } = await startScript(
      `cat </dev/tcp/db.test/22; until cat </dev/tcp/db.test/5432; do sleep 0.5; done 2>/dev/null`,
    );
    for (const target of ['db.test .a lookup', 'db.test:22', 'db.test:5432']) {
      await readQuestion(terminal, target);
      terminal.press('C-y');
    }
    await terminal.waitFor(/^port 22[^]*^port 5432[^]*status 0/m);
    const { stderr } = await me.inside('cat </dev/tcp/db.test/5432', ['--allow', 'db.test']);
    assert.match(
      stderr,
      /refused db.test:5432. The rule db.test does not cover this port[^]*allow db.test:5432/,
    );
  },
);

test(
  'a name is looked up only after a yes, and the screen says why a private one stays refused',
  needs('tmux'),
  async () => {
    lab.resolve('wiki.test', '192.168.1.21');
    await lab.serve('wiki.test');
    const me = user({}, { ANTHROPIC_API_KEY: 'sk-ant-api03-fake' });
    // In a full-screen run nothing else shows a refusal before the end.
    write(me.root, { 'bin/crush': '#!/bin/bash\nuntil curl -s https://wiki.test; do read -r; done\n' });
    const terminal = await me.terminal();
    terminal.type('sbx run crush');
    await readQuestion(terminal, 'wiki.test:443');
    assert.doesNotMatch(JSON.stringify(lab.lookups), /wiki/);
    terminal.press('C-y');
    const screen = await terminal.waitFor(/still refused wiki.test:443/);
    // A long path to sbx wraps the command.
    assert.match(screen.replace(/\s/g, ''), /192.168.1.21,aprivate.*allow--privatewiki.test/);
    assertRan(await me.sbx(['allow', '--private', 'wiki.test']));
    terminal.press('Enter');
    await terminal.waitFor(/hello from wiki.test/);
  },
);

test('a yes does not count if a process inside ran during the question', needs('tmux'), async () => {
  const { me, terminal } = await startScript(
    `bash -c 'exec -a "$PWD/sleeper" sleep 60' & curl -s https://a.test || echo refused`,
  );
  await readQuestion(terminal, 'a.test:443');
  await me.host('pid=$(pgrep -f "^$PWD/sleeper"); kill -CONT $pid; sleep 0.1; kill -STOP $pid');
  terminal.press('C-y');
  await terminal.waitFor(/^refused[^]*status 0/m);
});

test('a plain command is not asked about, nor a run with --no-ask', needs('tmux'), async () => {
  for (const flags of ['', '--ask --no-ask']) {
    const { terminal } = await startScript('curl -s https://a.test', flags);
    await terminal.waitFor(/refused a.test[^]*status 56/, { timeout: 15_000 });
  }
});

test("the library's callback gets unlisted hosts, and nothing that a rule or the guard decides", async () => {
  await lab.serve('192.168.1.20');
  const urls = [
    'a.test',
    'b.test',
    'b.test',
    'c.test',
    'd.test/other',
    'd.test:8443',
    '192.168.1.20',
    'localhost',
  ];
  const script = urls.map((url) => `curl -fs --noproxy '' https://${url}`).join('; ');
  const me = user({
    'use.mjs': `import { run } from ${JSON.stringify(join(checkout, 'packages/core/dist/index.js'))};
      const asked = [];
      const onAsk = ({ host, port }) => (asked.push(host + ':' + port), host === 'b.test' ? 'refuse' : 'run');
      const rules = { deny: ['c.test'], allow: ['d.test/docs/*'] };
      const { stdout } = await run({ command: ['sh', '-c', ${JSON.stringify(script)}], ...rules, stdio: 'capture', onAsk });
      console.log(JSON.stringify({ asked, stdout }));`,
  });
  const result = await lab.run([process.execPath, 'use.mjs'], { cwd: me.project, env: me.env });
  assert.deepEqual(JSON.parse(assertRan(result)), {
    asked: ['a.test:443', 'b.test:443'],
    stdout: 'hello from a.test',
  });
});

test('a yes for port 80 opens that port', needs('tmux'), async () => {
  await lab.serve('a.test', undefined, { port: 80 });
  const { terminal } = await startScript('curl -s http://a.test; echo');
  await readQuestion(terminal, 'a.test:80');
  terminal.press('C-y');
  assert.match(await terminal.waitFor(/status 0/), /hello from a.test/);
});
