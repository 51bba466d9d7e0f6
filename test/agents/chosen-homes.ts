// Homes in which each agent's own settings choose a model.
import { BASE, GATEWAY_KEY, HEADER_KEY } from '../support/gateways.js';

export const json = JSON.stringify;
export const V1 = `${BASE}/v1`;
const HEADERS = { 'x-portkey-api-key': HEADER_KEY };

export const qwenHome = (baseUrl) => ({
  '.qwen/settings.json': json({
    modelProviders: {
      openai: [
        { id: 'large-2.5', baseUrl: 'https://other.example/v1', envKey: 'OTHER_KEY' },
        { id: 'large-2.5', baseUrl, envKey: 'CORP_KEY', generationConfig: { customHeaders: HEADERS } },
      ],
    },
    env: { CORP_KEY: GATEWAY_KEY },
    security: { auth: { selectedType: 'openai' } },
    model: { name: 'large-2.5', baseUrl },
  }),
});
export const kimiHome = (provider) => ({
  '.kimi-code/config.toml': `default_model = "corp/k2.5"
[providers."my:corp"]
${provider}
custom_headers = { x-portkey-api-key = "${HEADER_KEY}" }
[models."corp/k2.5"]
provider = "my:corp"
model = "large-2.5"
max_context_size = 99000
[models.quick]
provider = "my:corp"
model = "small-1"
max_context_size = 8000
`,
});
export const KIMI_GATEWAY = kimiHome(`type = "openai"\nbase_url = "${V1}"\napi_key = "${GATEWAY_KEY}"`);
export const gooseHome = (provider, more = {}) => ({
  '.config/goose/config.yaml': json({
    active_provider: provider,
    providers: { [provider]: { enabled: true, model: 'large-2.5' } },
    ...more,
  }),
});
export const continueHome = (model) => ({
  '.continue/.env': `CORP_KEY=${GATEWAY_KEY}\n`,
  '.continue/config.yaml': json({
    name: 'mine',
    version: '1.0.0',
    models: [
      { name: 'tab', provider: 'mistral', model: 'codestral', roles: ['autocomplete'] },
      { name: 'Large', model: 'large-2.5', requestOptions: { headers: HEADERS }, ...model },
    ],
  }),
});

export const droidHome = (model, entry = {}) => ({
  '.factory/settings.json': json({
    sessionDefaultSettings: { model },
    customModels: [
      {
        id: 'custom:Large-0',
        model: 'large-2.5',
        provider: 'generic-chat-completion-api',
        baseUrl: V1,
        apiKey: GATEWAY_KEY,
        extraHeaders: HEADERS,
        ...entry,
      },
    ],
  }),
});

export const clineHome = (settings) => ({
  '.cline/data/settings/providers.json': json({
    version: 1,
    lastUsedProvider: settings.provider,
    providers: { [settings.provider]: { settings: { model: 'large-2.5', headers: HEADERS, ...settings } } },
  }),
});
export const NANOCODER_PROVIDERS = [
  { name: 'Other', baseUrl: 'https://other.example/v1', models: ['small-1'] },
  { name: 'Corp', baseUrl: V1, apiKey: GATEWAY_KEY, headers: HEADERS, models: ['small-1', 'large-2.5'] },
];
