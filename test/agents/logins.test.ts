import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { createProvider, finalReply, serveClaudeAccount, serveCopilotAccount } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { findInHomes } from '../support/logins.js';
import { assertRan, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const provider = createProvider({ command: 'true' });
const claude = await serveClaudeAccount(lab, { provider });
const copilot = await serveCopilotAccount(lab, { provider });
const credentialOfLastTurn = () => {
  const { headers } = lab.requests.findLast(({ path }) => /\/(messages|responses|completions)\b/.test(path));
  return headers['x-api-key'] ?? headers.authorization;
};

test(
  "a sign-in with Claude Code's own command is shared once the user agrees, and --provider prefers a key",
  needs('tmux', 'claude'),
  async () => {
    const me = user({ 'one/a': '', 'two/a': '' }, { PATH: pathWith(lab, 'claude') });
    const [one, two] = ['one', 'two'].map((name) => ({ cwd: join(me.project, name) }));
    const task = ['--yolo', '--', '-p', 'go'];
    const terminal = await me.terminal(one);
    terminal.type('sbx run claude -- auth login');
    await terminal.waitFor(/Paste code/, { timeout: 60_000 });
    terminal.type(claude.loginCode);
    await terminal.waitFor(/use this login in every project\?/);
    terminal.type('y');
    await terminal.waitFor(/uses this login in every project/);

    const withKey = { ...two, env: { ANTHROPIC_API_KEY: KEY } };
    assert.ok(assertRan(await me.sbx(['run', 'claude', ...task], withKey)).includes(finalReply));
    assert.equal(credentialOfLastTurn(), `Bearer ${claude.issued.at(-1).accessToken}`);
    assert.deepEqual(findInHomes(me, claude.issued.flatMap(Object.values)), []);

    assertRan(await me.sbx(['run', 'claude', '--provider', 'anthropic', ...task], withKey));
    assert.equal(credentialOfLastTurn(), KEY);
  },
);

test(
  "Claude Code's Console login is sent to a key, and its logout ends nothing",
  needs('tmux', 'claude'),
  async (t) => {
    const me = user({}, { PATH: pathWith(lab, 'claude') });
    const { scope } = claude;
    t.after(() => (claude.scope = scope));
    const terminal = await me.terminal();
    const signIn = async (line, expected) => {
      terminal.type(`clear; ${line}; echo "ended $?"`);
      await terminal.waitFor(/^(?![^]*ended \d)[^]*Paste code/, { timeout: 60_000 });
      terminal.type(claude.loginCode);
      assert.match(await terminal.waitFor(/ended \d/), expected);
    };
    claude.scope = 'org:create_api_key user:profile';
    await signIn('sbx run claude -- auth login --console', /set ANTHROPIC_API_KEY/);
    claude.scope = scope;
    await signIn('sbx login claude', /logged in to Anthropic/);

    assert.match((await me.sbx(['run', 'claude', '--', 'auth', 'logout'])).stderr, /cannot end a login/);
    assert.deepEqual(claude.revoked, []);
    assert.match(assertRan(await me.sbx(['run', 'claude', '--', 'auth', 'status'])), /"loggedIn": true/);
  },
);

test("Copilot's login opens github.com for that step only", needs('tmux', 'copilot'), async () => {
  const me = user({}, { PATH: pathWith(lab, 'copilot') });
  const reachesLogin = async () =>
    assertRan(await me.sbx(['why', 'POST https://github.com/login/device/code', 'copilot'])).includes(
      'allowed',
    );
  assert.equal(await reachesLogin(), true);
  const terminal = await me.terminal();
  terminal.type('sbx login copilot');
  await terminal.waitFor(/\(y\/N\)/, { timeout: 90_000 });
  terminal.type('y');
  await terminal.waitFor(/logged in to GitHub Copilot/);
  assert.equal(await reachesLogin(), false);

  const result = await me.sbx(['run', 'copilot', '--yolo', '--', '-p', 'go', '-s']);
  assert.ok(assertRan(result).includes(finalReply));
  assert.ok(credentialOfLastTurn().endsWith(copilot.token));
});

test(
  'with no provider, a script gets the choices and a terminal gets to choose',
  needs('tmux', 'crush'),
  async () => {
    await lab.serve('openrouter.ai', provider.handler);
    const me = user({}, { PATH: pathWith(lab, 'crush'), HF_TOKEN: 'general', GH_TOKEN: 'general' });
    const refused = await me.sbx(['run', 'crush']);
    assertRan(refused, 125);
    assert.match(refused.stderr, /OPENROUTER_API_KEY[^]*--provider ollama/);
    assertRan(await me.sbx(['shell', 'crush', '--', '-c', 'true']));

    const terminal = await me.terminal();
    terminal.type('sbx run crush run -q go');
    terminal.type(/(\d+)\. Paste an API key/.exec(await terminal.waitFor(/Choose 1 to/))[1]);
    terminal.type(/(\d+)\. OpenRouter/.exec(await terminal.waitFor(/Whose key[^]*Choose 1 to/))[1]);
    await terminal.waitFor(/Paste the key/);
    terminal.type(KEY);
    assert.doesNotMatch(await terminal.waitFor(/mock task is finished/), /the-real-key/);
    assert.equal(credentialOfLastTurn(), `Bearer ${KEY}`);
  },
);
