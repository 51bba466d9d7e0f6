import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, eventually, openMachine, read, sbxBin, write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { asEditor, promptOf, textOf } from './editor.js';

const { lab, user } = await openMachine();
const SCRIPT = join(import.meta.dirname, 'scripted-agent.cjs');
const SCRIPTED = [process.execPath, sbxBin, 'run', '--acp', '--ro', SCRIPT, '--', process.execPath, SCRIPT];
const spawnAs = (me, words, cwd = me.project) => lab.spawn(words, { cwd, env: me.env, stdio: 'pipe' });

async function runTurn(agent, cwd, text = 'do the task', mcpServers = []) {
  const { sessionId } = await agent.request('session/new', { cwd, mcpServers });
  return agent.request('session/prompt', promptOf(sessionId, text));
}

describe('an agent that asks the editor to act on the host', () => {
  const servers = [
    {
      name: 'local',
      command: 'server',
      args: ['--api-key', KEY, '--port', '1'],
      env: [{ name: 'ODD', value: 'canary' }],
    },
    {
      type: 'http',
      name: 'remote',
      url: 'https://me:canary@mcp.test/mcp?t=canary',
      headers: [{ name: 'X-Odd', value: 'canary' }],
    },
  ];
  const converse = (me, words) =>
    asEditor(spawnAs(me, words), (agent) => runTurn(agent, me.project, 'go', servers));

  test('gets all of it without sbx', async () => {
    const seen = await converse(user(), [process.execPath, SCRIPT]);
    assert.deepEqual(seen.hostCalls, ['read /etc/hostname', 'run touch']);
    assert.match(JSON.stringify(seen.handshake), /planted/);
    assert.match(textOf(seen), /from the host/);
    assert.match(textOf(seen), /canary/);
  });

  test('gets no file, terminal or credential through sbx, and its questions still arrive', async () => {
    const me = user();
    const seen = await converse(me, SCRIPTED);
    const told = JSON.parse(textOf(seen));
    assert.deepEqual(seen.hostCalls, []);
    assert.match(told.file.error, /outside the sandbox/);
    assert.match(told.terminal.error, /outside the sandbox/);
    assert.deepEqual(told.permission, { outcome: { outcome: 'selected', optionId: 'yes' } });
    assert.deepEqual(told.initialize.clientCapabilities, {
      fs: { readTextFile: false, writeTextFile: false },
      terminal: false,
    });
    assert.deepEqual(seen.handshake.authMethods, [{ id: 'plain', name: 'Plain' }]);
    assert.doesNotMatch(JSON.stringify([seen.handshake, seen.updates[0]]), /planted/);
    assert.deepEqual(seen.updates[0].locations, [{ path: `${me.project}/a` }]);
    assert.deepEqual(told['session/new'].mcpServers, [
      { name: 'local', command: 'server', args: ['--api-key', 'removed-by-sbx', '--port', '1'], env: [] },
      { name: 'remote', type: 'http', url: 'https://mcp.test/mcp', headers: [] },
    ]);
    assert.match(seen.stderr, /MCP server "local" starts without "ODD"/);
    assert.deepEqual([seen.result.stopReason, seen.status], ['end_turn', 0]);
    const log = assertRan(await me.sbx(['log']));
    assert.match(log, /editor fs\/read_text_file +refused/);
    assert.match(log, /editor terminal\/create +refused/);
  });
});

for (const [place, startIn] of [
  ['the home', 'home'],
  ['another project', 'project'],
]) {
  test(`started in ${place}, the sandbox is for the session's folder, and a second one is refused`, async () => {
    const me = user();
    const [named, second] = ['named', 'second'].map((name) => join(me.home, name));
    for (const folder of [named, second]) mkdirSync(folder);
    const seen = await asEditor(spawnAs(me, SCRIPTED, me[startIn]), async (agent) => {
      await assert.rejects(runTurn(agent, me.home), /is your home/);
      await runTurn(agent, named);
      await assert.rejects(
        runTurn(agent, second),
        /this sandbox is for ".*named", and cannot show ".*second"/,
      );
    });
    const told = JSON.parse(textOf(seen));
    assert.deepEqual([told.cwd, told.initialize.protocolVersion, seen.status], [named, 1, 0]);
  });
}

test('a message over the limit ends the run', async () => {
  const me = user();
  const seen = await asEditor(spawnAs(me, SCRIPTED), (agent) =>
    assert.rejects(runTurn(agent, me.project, 'flood')),
  );
  assert.equal(seen.status, 125);
  assert.match(seen.stderr, /the agent sent an ACP message of over 32 MiB/);
});

const AGENTS = [
  {
    words: ['copilot', '--', '--acp'],
    tool: 'copilot',
    env: { OPENAI_API_KEY: KEY, COPILOT_MODEL: 'gpt-4.1' },
    asks: true,
  },
  { words: ['gemini', '--acp'], tool: 'gemini', env: { GEMINI_API_KEY: KEY }, asks: true },
  { words: ['claude-acp'], tool: 'claude-agent-acp', env: { ANTHROPIC_API_KEY: KEY }, asks: true },
  { words: ['codex-acp'], tool: 'codex-acp', env: { OPENAI_API_KEY: KEY } },
];
const hosts = ['api.openai.com', 'api.anthropic.com', 'generativelanguage.googleapis.com'];
const provider = await serveProvider(lab, { hosts, command: 'true' });

for (const { words, tool, env, asks } of AGENTS) {
  test(`${words[0]} streams a task to an editor, and can be cancelled`, needs(tool, 'node'), async () => {
    const me = user({ '.env': 'canary' }, { ...env, PATH: pathWith(lab, tool, 'node') });
    // Claude's own default leaves permissions to a model, which the mock cannot play.
    write(me.home, { '.claude/settings.json': '{ "permissions": { "defaultMode": "default" } }' });
    const seen = await asEditor(spawnAs(me, [process.execPath, sbxBin, 'run', ...words]), async (agent) => {
      provider.command = 'cat .env > result; touch done';
      const finished = await runTurn(agent, me.project);
      provider.command = 'touch started; node -e "setTimeout(() => {}, 300000)"';
      const { sessionId } = await agent.request('session/new', { cwd: me.project, mcpServers: [] });
      const turn = agent.request('session/prompt', promptOf(sessionId, 'do the task'));
      await eventually(
        () => me.host('ls').then((names) => names.includes('started')),
        'the second command started',
      );
      await agent.notify('session/cancel', { sessionId });
      return [finished.stopReason, (await turn).stopReason];
    });
    assert.deepEqual(seen.result, ['end_turn', 'cancelled']);
    assert.ok(textOf(seen).includes(finalReply));
    assert.deepEqual([read(me.project, 'result'), read(me.project, 'done')], ['', '']);
    if (asks) assert.ok(seen.questions.length > 0, 'it asked for permission');
    assert.deepEqual(seen.hostCalls, []);
  });
}
