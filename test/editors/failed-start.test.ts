import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, read, sbxBin, write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { asEditor } from './editor.js';

const { lab, user } = await openMachine();
const openSession = (me, args) =>
  asEditor(
    lab.spawn([process.execPath, sbxBin, 'run', ...args], { cwd: me.project, env: me.env, stdio: 'pipe' }),
    (agent) => agent.request('session/new', { cwd: me.project, mcpServers: [] }),
  );
const INITIALIZE = '{"jsonrpc":"2.0","id":7,"method":"initialize","params":{"protocolVersion":1}}\n';

test('an editor is told why the agent cannot start', async () => {
  for (const [args, env, status, reason] of [
    [['claude-acp'], {}, 125, /^sbx: .*no model provider[^]*sbx login claude-acp/],
    [['claude-acp'], { ANTHROPIC_API_KEY: KEY }, 127, /^sbx: .*sbx install claude-acp/],
    [['--acp', '--provider', 'nobody', '--', 'cat'], {}, 125, /"nobody"/],
  ]) {
    const running = user({}, env).start(['run', ...args]);
    running.child.stdin.write(INITIALIZE);
    const ended = await running.ended;
    const { id, error } = JSON.parse(assertRan(ended, status));
    assert.equal(id, 7);
    assert.match(error.message.replace(/\S*sbx\.cjs/g, 'sbx'), reason);
  }
});

test('a start that fails ends even if the editor stays silent', async () => {
  assert.equal(assertRan(await user().start(['run', 'claude-acp']).ended, 125), '');
});

test('--yes installs a missing adapter and then serves the editor', needs('node'), async () => {
  const name = '@agentclientprotocol/claude-agent-acp';
  const manifest = { name, version: '0.101.0', bin: { 'claude-agent-acp': 'agent.cjs' } };
  const folder = write(join(lab.root, 'adapter'), {
    'package/package.json': JSON.stringify(manifest),
    'package/agent.cjs': `#!/usr/bin/env node\n${read(import.meta.dirname, 'scripted-agent.cjs')}`,
  });
  const dist = { tarball: 'https://registry.test/package.tgz' };
  const listing = { name, versions: { [manifest.version]: { ...manifest, dist } } };
  await lab.serve('registry.test', ({ url }, response) =>
    response.end(
      url.endsWith('.tgz') ? execFileSync('tar', ['-cC', folder, 'package']) : JSON.stringify(listing),
    ),
  );
  const env = { ANTHROPIC_API_KEY: KEY, npm_config_registry: 'https://registry.test/' };
  const me = user({}, { ...env, PATH: pathWith(lab, 'node') });
  const seen = await openSession(me, ['claude-acp', '--yes']);
  assert.match(seen.stderr, /installed Claude Agent/);
  assert.ok(seen.result.sessionId);
  assert.equal(seen.status, 0);
});
