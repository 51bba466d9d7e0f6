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

const { lab, user, observe } = await openGatewayMachine();
const json = JSON.stringify;
const V1 = `${BASE}/v1`;
const PRINT_KEY = 'cat ~/key';
const CODEX_ENTRY = `[model_providers.corp]\nname = "corp"\nbase_url = "${V1}"\nwire_api = "responses"\n`;
const CRUSH_MODELS = { large: { provider: 'corp', model: 'm' }, small: { provider: 'corp', model: 'm' } };
const openCodeSettings = (apiKey) => ({
  npm: '@ai-sdk/openai-compatible',
  options: { baseURL: V1, apiKey, headers: { 'x-portkey-api-key': '{env:PORTKEY}' } },
  models: { m: {} },
});
const piModels = (apiKey) =>
  json({
    providers: {
      corp: {
        api: 'openai-completions',
        baseUrl: V1,
        apiKey,
        headers: { 'x-portkey-api-key': '$PORTKEY' },
        models: [{ id: 'm' }],
      },
    },
  });

/** Each has a second credential in a header. `isWide` ones run only with SBX_TEST_ALL=1. */
const ROUTES = [
  {
    preset: 'claude',
    where: 'its settings, with apiKeyHelper',
    files: {
      '.claude/settings.json': json({
        apiKeyHelper: PRINT_KEY,
        env: {
          ANTHROPIC_BASE_URL: BASE,
          ANTHROPIC_CUSTOM_HEADERS: `X-Team: blue\nx-portkey-api-key: ${HEADER_KEY}`,
        },
      }),
    },
  },
  {
    preset: 'codex',
    where: 'a profile',
    args: ['--profile', 'work'],
    env: { CORP_API_KEY: GATEWAY_KEY },
    files: {
      '.codex/config.toml': `${CODEX_ENTRY}env_key = "CORP_API_KEY"\nenv_http_headers = { x-portkey-api-key = "PORTKEY" }\n`,
      '.codex/work.config.toml': 'model_provider = "corp"\n',
    },
  },
  {
    preset: 'copilot',
    where: 'the shell, with a key command',
    env: {
      COPILOT_PROVIDER_BASE_URL: V1,
      COPILOT_PROVIDER_API_KEY_COMMAND: PRINT_KEY,
      COPILOT_PROVIDER_HEADERS: `x-portkey-api-key: ${HEADER_KEY}`,
      COPILOT_MODEL: 'gpt-4.1',
    },
  },
  {
    preset: 'crush',
    where: 'its settings, selected in its data file',
    files: {
      '.config/crush/crush.json': json({
        providers: {
          corp: {
            base_url: V1,
            api_key: '$(cat ~/key)',
            extra_headers: { 'x-portkey-api-key': HEADER_KEY },
            models: [{ id: 'm', context_window: 99_000 }],
          },
        },
      }),
      '.local/share/crush/crush.json': json({ models: CRUSH_MODELS }),
    },
  },
  {
    preset: 'gemini',
    where: 'its .env',
    options: ['--model', 'gemini-2.5-flash'],
    env: { GEMINI_CLI_CUSTOM_HEADERS: `x-team:blue,x-portkey-api-key:${HEADER_KEY}` },
    files: { '.gemini/.env': `GOOGLE_GEMINI_BASE_URL=${BASE}\nGEMINI_API_KEY=${GATEWAY_KEY}\n` },
  },
  {
    preset: 'opencode',
    where: 'OPENCODE_CONFIG_CONTENT',
    env: {
      OPENCODE_CONFIG_CONTENT: json({
        model: 'corp/m',
        provider: { corp: openCodeSettings('{file:~/key}') },
      }),
    },
  },
  {
    preset: 'pi',
    where: 'its settings, with the key written there',
    files: {
      '.pi/agent/settings.json': json({ defaultProvider: 'corp', defaultModel: 'm' }),
      '.pi/agent/models.json': piModels(GATEWAY_KEY),
    },
  },
  {
    preset: 'codex',
    where: 'its arguments, with a key command',
    isWide: true,
    args: ['-c', 'model_provider=corp'],
    files: {
      '.codex/config.toml': `${CODEX_ENTRY}http_headers = { x-portkey-api-key = "${HEADER_KEY}" }\nauth = { command = "cat", args = ["key"] }\n`,
    },
  },
  {
    preset: 'pi',
    where: "sbx's --model",
    isWide: true,
    options: ['--model', 'corp/m'],
    files: {
      '.pi/agent/settings.json': json({ defaultProvider: 'openai' }),
      '.pi/agent/models.json': piModels('!cat ~/key'),
    },
  },
  {
    preset: 'grok',
    where: 'its default model, with the key written there',
    isWide: true,
    files: {
      '.grok/config.toml': `[models]\ndefault = "corp"\n[model.corp]\nmodel = "m"\nbase_url = "${V1}"\napi_backend = "responses"\napi_key = "${GATEWAY_KEY}"\nenv_http_headers = { x-portkey-api-key = "PORTKEY" }\n`,
    },
  },
];

/** A provider for each agent to be like, and a model's name that it accepts. */
const OWN = [
  { preset: 'claude', like: 'anthropic' },
  { preset: 'pi', like: 'openai' },
  ...['codex', 'copilot', 'crush', 'opencode'].map((preset) => ({ preset, like: 'openai', isWide: true })),
  ...['copilot', 'crush', 'opencode', 'pi'].map((preset) => ({ preset, like: 'anthropic', isWide: true })),
  ...['gemini', 'crush', 'pi'].map((preset) => ({ preset, like: 'gemini', isWide: true })),
  ...['droid', 'grok'].map((preset) => ({ preset, like: 'anthropic', isWide: true })),
  { preset: 'pi', like: 'ollama', isWide: true },
  ...['cn', 'goose', 'kimi', 'qwen'].map((preset) => ({ preset, like: 'anthropic', isWide: true })),
  ...['cn', 'goose', 'qwen'].map((preset) => ({ preset, like: 'gemini', isWide: true })),
];

const isWanted = ({ isWide }) => !isWide || process.env.SBX_TEST_ALL;

function runTask({ preset, env, files, options = [], args = [] }) {
  const me = user(
    {},
    { PATH: pathWith(lab, preset, 'node'), OPENAI_API_KEY: KEY, PORTKEY: HEADER_KEY, ...env },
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

for (const { preset, like } of OWN.filter(isWanted)) {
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
      options: ['--provider', 'corp', '--model', 'corp-large'],
    });
    assertServed(result);
    assertHeaderSent(result);
    const last = result.posts.filter(({ body }) => body.includes('found=0')).at(0);
    assert.match(last.path + last.body, /"model": ?"corp-large"|models\/corp-large:/);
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
