import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import {
  assertServed,
  BASE,
  GATEWAY_KEY,
  HEADER_KEY,
  openGatewayMachine,
  TASKS,
} from '../support/gateways.js';
import { write } from '../support/machine.js';
import { needs } from '../support/tools.js';
import { json, V1, ROUTES } from './gateway-routes.js';

const { lab, user, observe } = await openGatewayMachine();
/** A provider for each agent to be like, and a model's name that it accepts. */
const OWN = [
  { preset: 'claude', like: 'anthropic' },
  { preset: 'pi', like: 'openai' },
  ...['codex', 'copilot', 'crush', 'opencode'].map((preset) => ({ preset, like: 'openai', isWide: true })),
  ...['copilot', 'crush', 'opencode', 'pi'].map((preset) => ({ preset, like: 'anthropic', isWide: true })),
  ...['gemini', 'crush', 'pi'].map((preset) => ({ preset, like: 'gemini', isWide: true })),
  ...['cline', 'droid', 'grok', 'kilo', 'nanocoder'].map((preset) => ({
    preset,
    like: 'anthropic',
    isWide: true,
  })),
  { preset: 'omp', like: 'anthropic', model: 'claude-sonnet-4-5', isWide: true },
  { preset: 'pi', like: 'ollama', isWide: true },
  ...['cn', 'goose', 'kimi', 'qwen'].map((preset) => ({ preset, like: 'anthropic', isWide: true })),
  ...['cn', 'goose', 'qwen'].map((preset) => ({ preset, like: 'gemini', isWide: true })),
];

const isWanted = ({ isWide }) => !isWide || process.env.SBX_TEST_ALL;

function runTask({ preset, env, files, options = [], args = [] }) {
  const me = user(
    {},
    { PATH: pathWith(lab, preset, 'node', 'bun'), OPENAI_API_KEY: KEY, PORTKEY: HEADER_KEY, ...env },
  );
  write(me.home, { key: `${GATEWAY_KEY}\n`, ...files });
  const line = ['run', preset, '--yolo', ...options, '--', ...args, ...TASKS[preset]];
  return observe(() => me.sbx(line, { timeout: 180_000 }));
}

function assertHeaderSent({ posts }) {
  assert.deepEqual([...new Set(posts.map(({ headers }) => headers['x-portkey-api-key']))], [HEADER_KEY]);
}

for (const route of ROUTES.filter(isWanted)) {
  test(`${route.preset} follows a gateway from ${route.where}`, needs(route.preset, 'node'), async () => {
    const result = await runTask(route);
    assertServed(result);
    assertHeaderSent(result);
  });
}

for (const { preset, like, model = 'corp-large' } of OWN.filter(isWanted)) {
  test(`${preset} uses an own provider like ${like}, with --model`, needs(preset, 'node'), async () => {
    const corp = {
      like,
      baseUrl: /anthropic|gemini/.test(like) ? BASE : V1,
      key: 'CORP_API_KEY',
      headers: { 'x-portkey-api-key': '$PORTKEY' },
    };
    const result = await runTask({
      preset,
      env: { CORP_API_KEY: GATEWAY_KEY },
      files: { '.config/sbx/config.yaml': json({ providers: { corp } }) },
      options: ['--provider', 'corp', '--model', model],
    });
    assertServed(result);
    assertHeaderSent(result);
    const last = result.posts.filter(({ body }) => body.includes('found=0')).at(0);
    assert.match(last.path + last.body, new RegExp(`"model": ?"${model}"|models/${model}:`));
  });
}

test('claude takes its stored login through a gateway, beside a header', needs('claude'), async () => {
  const claudeAiOauth = {
    accessToken: `sk-ant-oat01-${GATEWAY_KEY}`,
    refreshToken: 'sk-ant-ort01-real-key-0123456789',
    expiresAt: Date.now() + 3_600_000,
    scopes: ['user:inference'],
  };
  const result = await runTask({
    preset: 'claude',
    env: { ANTHROPIC_BASE_URL: BASE, ANTHROPIC_CUSTOM_HEADERS: `x-portkey-api-key: ${HEADER_KEY}` },
    files: {
      '.local/state/sbx/logins/claude-code/anthropic.json': json({ version: 1, fields: { claudeAiOauth } }),
    },
  });
  assertServed(result);
  assertHeaderSent(result);
});

for (const preset of process.env.SBX_TEST_ALL ? ['codex', 'crush', 'opencode', 'pi'] : []) {
  test(`${preset} takes --model for a built-in provider`, needs(preset, 'node'), async () => {
    const result = await runTask({
      preset,
      env: { OPENAI_API_KEY: GATEWAY_KEY },
      options: ['--model', 'gpt-4.1'],
    });
    assertServed(result, 'api.openai.com');
    assert.match(result.posts.find(({ body }) => body.includes('found=0')).body, /"model":"gpt-4\.1"/);
  });
}
