import assert from 'node:assert/strict';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { createProvider, finalReply, serveProvider } from '@sbx/testkit';
import { KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const GATEWAY = 'gw.corp.example';
const GATEWAY_KEY = 'gateway-key-0123456789abcdefghijklmnop';
const URL = `https://${GATEWAY}`;
const VENDORS = ['api.anthropic.com', 'api.openai.com', 'generativelanguage.googleapis.com'];

const { lab, user } = await openMachine();
await serveProvider(lab, { hosts: [GATEWAY, ...VENDORS], command: 'true' });

const json = JSON.stringify;
const CLAUDE_SETTINGS = json({ env: { ANTHROPIC_BASE_URL: URL } });
const CODEX_CONFIG = `model_provider = "corp"
[model_providers.corp]
name = "corp"
base_url = "${URL}/v1"
env_key = "CORP_API_KEY"
wire_api = "responses"
`;

/** Set up for a gateway, with a personal key for `vendor` beside it. */
const SETUPS = [
  {
    preset: 'claude',
    task: ['-p', 'go'],
    env: { ANTHROPIC_AUTH_TOKEN: GATEWAY_KEY, ANTHROPIC_API_KEY: KEY },
    files: { '.claude/settings.json': CLAUDE_SETTINGS },
    vendor: 'anthropic',
  },
  {
    preset: 'codex',
    task: ['exec', '--skip-git-repo-check', 'go'],
    env: { CORP_API_KEY: GATEWAY_KEY, OPENAI_API_KEY: KEY },
    files: { '.codex/config.toml': CODEX_CONFIG },
    vendor: 'openai',
  },
];

/** Runs something, and returns which hosts were asked and which of them saw each key. */
async function observe(run) {
  const before = lab.requests.length;
  const result = await run();
  const requests = lab.requests.slice(before);
  const hostsWith = (text) => [
    ...new Set(requests.filter(({ headers }) => json(headers).includes(text)).map(({ host }) => host)),
  ];
  const seen = { hosts: hostsWith(''), gatewayKey: hostsWith(GATEWAY_KEY), personalKey: hostsWith(KEY) };
  return { ...result, seen };
}

const NOTHING = { hosts: [], gatewayKey: [], personalKey: [] };

for (const { preset, task, env, files = {}, vendor } of SETUPS) {
  test(
    `${preset} goes to its gateway with --secret, and to the vendor with --provider`,
    needs(preset, 'node'),
    async () => {
      const me = user({}, { PATH: pathWith(lab, preset, 'node'), ...env });
      write(me.home, files);
      const run = (options) =>
        observe(() => me.sbx(['run', preset, '--yolo', ...options, '--', ...task], { timeout: 180_000 }));

      const followed = await run(['--secret', `${Object.keys(env)[0]}@${GATEWAY}`]);
      assert.ok(assertRan(followed).includes(finalReply), followed.stdout);
      assert.deepEqual(followed.seen, { hosts: [GATEWAY], gatewayKey: [GATEWAY], personalKey: [] });

      // In the same private home, which by now holds the gateway's settings.
      const other = await run(['--provider', vendor]);
      assert.ok(assertRan(other).includes(finalReply), other.stdout);
      const host = `api.${vendor}.com`;
      assert.deepEqual(other.seen, { hosts: [host], gatewayKey: [], personalKey: [host] });
    },
  );
}

const plan = (me, env = {}) => me.sbx(['run', 'claude', '--dry-run'], { env });
const claudeUser = (files = {}) => user(files, { PATH: pathWith(lab, 'claude'), ANTHROPIC_API_KEY: KEY });

test("routes come from the user's own config folder, wherever it is, and not from the project", async () => {
  const me = claudeUser({ '.claude/settings.json': CLAUDE_SETTINGS });
  write(me.home, { 'work/settings.json': `\ufeff// at work\r\n${CLAUDE_SETTINGS}\r\n` });
  assert.match(assertRan(await plan(me)), /api\.anthropic\.com/);
  const moved = await plan(me, { CLAUDE_CONFIG_DIR: join(me.home, 'work') });
  assert.match(assertRan(moved), /POST gw\.corp\.example\/v1\/messages/);
});

test('a route that a sandbox wrote in its home is not read', async () => {
  const me = claudeUser();
  const script = `echo '${CLAUDE_SETTINGS}' > ~/.claude/settings.json && echo written`;
  assert.equal(assertRan(await me.sbx(['shell', 'claude', '--', '-c', script])), 'written\n');
  assert.match(assertRan(await plan(me)), /api\.anthropic\.com/);
});

test('settings that a sandbox could have written stop the run, with no advice to send a key there', async () => {
  const me = claudeUser({ 'settings.json': CLAUDE_SETTINGS });
  mkdirSync(join(me.home, '.claude'));
  symlinkSync(join(me.project, 'settings.json'), join(me.home, '.claude/settings.json'));
  const result = await plan(me);
  assertRan(result, 125);
  assert.match(result.stderr, /lies where a sandbox can write/);
  assert.doesNotMatch(result.stderr, /--secret/);
});

test('broken settings stop the run only if they may name a route', async () => {
  const me = claudeUser();
  write(me.home, { '.claude/settings.json': '{ "theme": ' });
  assertRan(await plan(me));
  write(me.home, { '.claude/settings.json': CLAUDE_SETTINGS.slice(0, -1) });
  const result = await plan(me);
  assertRan(result, 125);
  assert.match(result.stderr, /settings\.json may name a model route, but cannot be parsed: line 1/);
});

test('with a route that is not served, a shell has no provider and an export stops', async () => {
  const me = claudeUser();
  const env = { ANTHROPIC_BASE_URL: `https://me:word@${GATEWAY}` };
  const ask = [
    'shell',
    'claude',
    '--',
    '-c',
    'curl -s https://api.anthropic.com/v1/models >/dev/null; echo ran',
  ];
  const plain = await observe(() => me.sbx(ask));
  assert.deepEqual(plain.seen.personalKey, ['api.anthropic.com']);
  const routed = await observe(() => me.sbx(ask, { env }));
  assert.deepEqual([routed.stdout, routed.seen], ['ran\n', NOTHING]);
  assert.match(routed.stderr, /no provider is open\. ANTHROPIC_BASE_URL/);
  const exported = await me.sbx(['export', 'squid', 'claude'], { env });
  assertRan(exported, 125);
  assert.match(exported.stderr, /ANTHROPIC_BASE_URL in your shell/);
});

test(
  'a provider whose key was left out of the copy does not break a local model',
  needs('pi', 'node'),
  async () => {
    await lab.serve('127.0.0.1', createProvider({ command: 'true' }).handler, { port: 11434 });
    const me = user({}, { PATH: pathWith(lab, 'pi', 'node') });
    const corp = { api: 'openai-completions', baseUrl: `${URL}/v1`, apiKey: KEY, models: [{ id: 'm' }] };
    write(me.home, {
      '.pi/agent/settings.json': json({ defaultProvider: 'openai' }),
      '.pi/agent/models.json': json({ providers: { corp } }),
    });
    const result = await observe(() =>
      me.sbx(['run', 'pi', '--provider', 'ollama', '--', '-p', 'go'], { timeout: 180_000 }),
    );
    assert.ok(assertRan(result).includes(finalReply), result.stdout);
    assert.deepEqual(result.seen, { ...NOTHING, hosts: ['127.0.0.1'] });
  },
);
