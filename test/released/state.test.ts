// The last release writes its state, and this one must read all of it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createProvider, finalReply, serveClaudeAccount } from '@sbx/testkit';
import { pathWith } from '../support/agents.js';
import { findInHomes } from '../support/logins.js';
import { assertRan, GIT_INIT, openMachine } from '../support/machine.js';
import { binOf, needsRelease, release } from '../support/release.js';
import { needs } from '../support/tools.js';

const options = needsRelease();
const { lab, user } = await openMachine();
const COMMIT = 'git -c user.name=T -c user.email=t@example.com commit -q';
const OLD = [process.execPath, binOf(release)];

const placeOf = (me) => ({ cwd: me.project, env: me.env });
const old = async (me, ...args) => assertRan(await lab.run([...OLD, ...args], placeOf(me)));

async function repository(env) {
  const me = user({ kept: 'kept\n', edited: 'before\n', 'folder/deleted': 'x\n' }, env);
  await me.host(GIT_INIT);
  return me;
}

async function killOldRun(me, flags, script) {
  const line = [...OLD, 'run', ...flags, '--', 'sh', '-ec', `${script}; echo done; read _`];
  const child = lab.spawn(line, { ...placeOf(me), stdio: 'pipe' });
  await once(child.stdout, 'data');
  child.kill('SIGKILL');
  await once(child, 'close');
}

const WORK = `echo after > edited; rm -r folder; echo new > new; git add -A; ${COMMIT} -m held; echo loose > loose`;
const BOTH = ['--review', '--git', 'commit'];

for (const [ending, run] of Object.entries({
  ended: (me) => old(me, 'run', ...BOTH, '--', 'sh', '-ec', WORK),
  'was killed': (me) => killOldRun(me, BOTH, WORK),
})) {
  test(`the pending review and commits of a run that ${ending}`, options, async () => {
    const me = await repository();
    await run(me);
    assert.match(assertRan(await me.sbx(['diff'])), /-before\n\+after/);
    assertRan(await me.inside('grep -q after edited && echo more > more', BOTH));
    assertRan(await me.sbx(['apply']));
    assert.equal(await me.host('git log --format=%s; git status -s'), 'held\nfirst\n?? loose\n?? more\n');
    assert.equal(await me.host('ls; cat edited'), 'edited\nkept\nloose\nmore\nnew\nafter\n');
  });
}

test('the waiting commits and new host-run files of a killed run', options, async () => {
  const me = await repository();
  await killOldRun(me, ['--git', 'commit'], `echo after > edited; ${COMMIT} -am waiting; touch .envrc`);
  const next = await me.inside('true');
  assertRan(next);
  assert.match(next.stderr, /\.envrc/);
  assert.equal(await me.host('git log --format=%s; git status -s'), 'waiting\nfirst\n?? .envrc\n');
});

test('a trusted config, a home and a log', options, async () => {
  await lab.serve('docs.test');
  const me = user({ '.sbxrc': 'allow: [docs.test]\n' });
  await old(me, 'trust', '--yes');
  await old(
    me,
    'shell',
    'claude',
    '--',
    '-c',
    'echo kept > ~/history; curl -s https://docs.test https://no.test; true',
  );
  const [before, after] = [await old(me, 'log', '--json'), assertRan(await me.sbx(['log', '--json']))];
  assert.match(before, /docs\.test[^]*no\.test/);
  assert.equal(after, before);
  const result = await me.sbx(['shell', 'claude', '--', '-c', 'cat ~/history; curl -s https://docs.test']);
  assert.match(assertRan(result), /^kept\nhello from docs\.test/);
});

test(
  'a login, whose tokens leave every private home',
  { ...options, ...needs('tmux', 'claude') },
  async () => {
    const account = await serveClaudeAccount(lab, {
      provider: createProvider({ command: 'touch finished' }),
    });
    const me = user({}, { PATH: pathWith(lab, 'claude') });
    const terminal = await me.terminal();
    terminal.type(`${OLD.join(' ')} login claude`);
    await terminal.waitFor(/Paste code/, { timeout: 60_000 });
    terminal.type(account.loginCode);
    await terminal.waitFor(/logged in to Anthropic/);
    for (const home of ['project', 'agent']) {
      await old(me, 'shell', 'claude', '--home', home, '--', '-c', 'true');
    }
    const tokens = Object.values(account.issued.at(-1));
    assert.equal(findInHomes(me, tokens).filter((file) => file.endsWith('.credentials.json')).length, 2);
    assert.ok(assertRan(await me.sbx(['run', 'claude', '--yolo', '--', '-p', 'go'])).includes(finalReply));
    assert.ok(existsSync(join(me.project, 'finished')));
    assert.deepEqual(findInHomes(me, tokens), []);
    const { headers } = lab.requests.findLast(({ path }) => path.startsWith('/v1/messages'));
    assert.equal(headers.authorization, `Bearer ${account.issued.at(-1).accessToken}`);
  },
);
