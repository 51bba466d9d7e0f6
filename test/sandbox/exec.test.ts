import assert from 'node:assert/strict';
import { after, before, describe, test } from 'node:test';
import {
  assertRan,
  captureForbidden,
  eventually,
  isRunning,
  openMachine,
  sbxBin,
} from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';

const { lab, user } = await openMachine();
const KEY = 'real-key-that-stays-outside';
await lab.serve('api.test', (request, response) => response.end(`key ${request.headers['x-key'] === KEY}`));

const CONFINEMENT = `grep -E '^(Cap|Seccomp|NoNewPrivs|[UG]id|Groups|Umask|Sig(Blk|Ign))' /proc/self/status
  for name in cgroup ipc mnt net pid user uts; do readlink /proc/self/ns/$name; done
  cat /proc/self/limits /proc/self/cgroup; env | grep -v '^SHLVL=' | sort`.replaceAll('\n', ';');

describe('in a running sandbox', () => {
  const me = user({ 'sub/a.txt': 'a' }, { API_KEY: KEY });
  const exec = (script, options) => me.sbx(['exec', '--', 'bash', '-c', script], options);
  let session;
  before(async () => (session = await me.session(['--secret', 'API_KEY@api.test'])));
  after(() => session.end());

  test("a command has the first one's namespaces, rights, limits and variables", async () => {
    const first = await session.ask(`bash -c "${CONFINEMENT.replaceAll('$', '\\$')}"`);
    assert.match(first, /^CapBnd:\s0+\n[^]*^Seccomp:\s2\n[^]*^API_KEY=./m);
    assert.equal(assertRan(await exec(CONFINEMENT, { env: { STRAY: 'of the second terminal' } })), first);
    assert.ok(!first.includes(KEY));
  });

  test('it shares the scratch files, servers and placeholders, and starts in the same folder', async () => {
    await session.ask(
      'echo shared >/tmp/note; python3 -m http.server 5173 &>/dev/null & until curl -s localhost:5173; do sleep 0.05; done',
    );
    const script =
      'pwd; cat /tmp/note; curl -s localhost:5173/sub/a.txt; curl -s -H "x-key: $API_KEY" https://api.test';
    const output = assertRan(await exec(script, { cwd: `${me.project}/sub` }));
    assert.equal(output, `${me.project}/sub\nshared\nakey true`);
  });

  test('streams and statuses are as outside', async () => {
    const script = `head -c 3000000 /dev/zero | RUN bash -c 'cat; echo problem >/dev/stderr; exit 7' 2>err | wc -c
      echo "status \${PIPESTATUS[1]}, $(cat err)"
      RUN yes 2>/dev/null | head -1; echo "closed reader \${PIPESTATUS[0]}"
      RUN sh -c 'sleep 100 >/dev/null 2>&1 & echo left' </dev/null
      RUN no-such-command 2>/dev/null </dev/null || echo "missing $?"`;
    const outside = await me.host(script.replaceAll('RUN', 'env'));
    assert.match(outside, /^3000000\nstatus 7, problem\n/);
    assert.equal(await me.host(script.replaceAll('RUN', `node ${sbxBin} exec`)), outside);
  });

  test('a signal reaches the command, and so does the loss of the client', async () => {
    const script =
      'trap "exit 9" TERM; trap "echo hung up >/tmp/hup; exit" HUP; echo ready; sleep 100 & wait';
    const [ended, killed] = [0, 1].map(() => me.start(['exec', 'bash', '-c', script]));
    await eventually(() => ended.stdout && killed.stdout);
    ended.child.kill('SIGTERM');
    assertRan(await ended.ended, 9);
    killed.child.kill('SIGKILL');
    assert.equal(await session.ask('until [ -s /tmp/hup ]; do sleep 0.02; done; cat /tmp/hup'), 'hung up\n');
  });

  test("a shell has job control, on a terminal that is the sandbox's own", needs('tmux'), async () => {
    const terminal = await me.terminal();
    terminal.type('mode=$(stty -g); sbx exec; echo status $? $([ $mode = $(stty -g) ] && echo restored)');
    await terminal.waitFor(/@sbx|bash-[\d.]+\$/);
    terminal.resize(90, 30);
    terminal.type(
      'until [ "$(stty size)" = "30 90" ]; do sleep 0.05; done; echo own $([ /dev/stdin -ef $(tty) ]; echo $?)',
    );
    await terminal.waitFor(/^own 0/m);
    terminal.type("sh -c 'echo sleeping; exec sleep 100'");
    await terminal.waitFor(/^sleeping/m);
    terminal.press('C-z');
    await terminal.waitFor(/Stopped/);
    terminal.type('kill -9 %1; wait; exit 4; exit 4');
    await terminal.waitFor(/status 4 restored/);
  });
});

test('the command ends with the sandbox, and there is none without one', async () => {
  const me = user();
  assert.match((await me.sbx(['exec', 'true'])).stderr, /no sandbox is running in this project/);
  const session = await me.session();
  const running = me.start(['exec', 'sh', '-c', 'echo ready; exec sleep 98765']);
  await eventually(() => running.stdout);
  assertRan(await session.end());
  const result = await running.ended;
  assertRan(result, 137);
  assert.match(result.stderr, /the sandbox has ended/);
  assert.equal(isRunning('sleep\x0098765'), false);
});

test('the command is paused with the sandbox', async () => {
  const me = user();
  const session = await me.session();
  const running = me.start([
    'exec',
    'perl',
    '-e',
    '$| = 1; $SIG{CONT} = sub { print "continued"; exit }; print "ready "; sleep 100',
  ]);
  await eventually(() => running.stdout);
  // Adding a mount pauses the sandbox.
  await me.host('touch ~/file');
  assertRan(await me.sbx(['allow', '--ro', '~/file']));
  assert.equal(assertRan(await running.ended), 'ready continued');
  assertRan(await session.end());
});

for (const [name, env, wrapper, options] of [
  ['without capture', {}, captureForbidden(), {}],
  ['on bubblewrap 0.4', { SBX_BWRAP: `${toolBin('bwrap-0.4')}/bwrap` }, [], needs('bwrap-0.4')],
]) {
  test(`the confinement is the same ${name}`, options, async () => {
    const me = user({ 'look.sh': CONFINEMENT }, env, wrapper);
    const session = await me.session();
    const first = await session.ask('bash look.sh');
    assert.equal(assertRan(await me.sbx(['exec', 'bash', '-c', '(bash look.sh)'])), first);
    assertRan(await session.end());
  });
}
