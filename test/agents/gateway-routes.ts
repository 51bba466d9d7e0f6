// The places in which each agent's user may name a gateway.
import { BASE, GATEWAY_KEY, HEADER_KEY } from '../support/gateways.js';

export const json = JSON.stringify;
export const V1 = `${BASE}/v1`;
const PRINT_KEY = 'cat ~/key';
const CODEX_ENTRY = `[model_providers.corp]\nname = "corp"\nbase_url = "${V1}"\nwire_api = "responses"\n`;
const CRUSH_MODELS = { large: { provider: 'corp', model: 'm' }, small: { provider: 'corp', model: 'm' } };
const openCodeSettings = (apiKey) => ({
  npm: '@ai-sdk/openai-compatible',
  options: { baseURL: V1, apiKey, headers: { 'x-portkey-api-key': '{env:PORTKEY}' } },
  models: { m: {} },
});
const piModels = (apiKey, header = '$PORTKEY') =>
  json({
    providers: {
      corp: {
        api: 'openai-completions',
        baseUrl: V1,
        apiKey,
        headers: { 'x-portkey-api-key': header },
        models: [{ id: 'm' }],
      },
    },
  });

/** Each has a second credential in a header. `isWide` ones run only with SBX_TEST_ALL=1. */
export const ROUTES = [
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
  {
    preset: 'kilo',
    where: 'its settings',
    isWide: true,
    files: {
      '.config/kilo/kilo.jsonc': json({ model: 'corp/m', provider: { corp: openCodeSettings(GATEWAY_KEY) } }),
    },
  },
  {
    preset: 'omp',
    where: 'its settings',
    isWide: true,
    files: {
      '.omp/agent/config.yml': 'modelRoles: { default: corp/m }',
      '.omp/agent/models.yml': piModels('!cat ~/key', 'PORTKEY'),
    },
  },
];
