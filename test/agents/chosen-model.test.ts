import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY, pathWith } from '../support/agents.js';
import {
  assertServed,
  BASE,
  GATEWAY,
  GATEWAY_KEY,
  HEADER_KEY,
  openGatewayMachine,
  TASKS,
} from '../support/gateways.js';
import { assertRan, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user, observe } = await openGatewayMachine();
const json = JSON.stringify;
const V1 = `${BASE}/v1`;
const HEADERS = { 'x-portkey-api-key': HEADER_KEY };

const qwenHome = (baseUrl) => ({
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
const kimiHome = (provider) => ({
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
const KIMI_GATEWAY = kimiHome(`type = "openai"\nbase_url = "${V1}"\napi_key = "${GATEWAY_KEY}"`);
const gooseHome = (provider, more = {}) => ({
  '.config/goose/config.yaml': json({
    active_provider: provider,
    providers: { [provider]: { enabled: true, model: 'large-2.5' } },
    ...more,
  }),
});
const continueHome = (model) => ({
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

const droidHome = (model, entry = {}) => ({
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

function createUser(files, env = {}) {
  // A key for another provider, which must not draw the requests away.
  const me = user({}, { OPENROUTER_API_KEY: KEY, ...env });
  write(me.home, files);
  return me;
}

/** What a shell in the agent's sandbox is told. */
async function show(preset, me, script, options = []) {
  const result = await me.sbx(['shell', preset, ...options, '--', '-c', script]);
  return assertRan(result).trim() + result.stderr.replace(/^(?!.*no provider is open).*\n/gm, '');
}

test("an alias gives the model, its address and its limits, and --model takes another's", async () => {
  const me = createUser(KIMI_GATEWAY);
  const script = 'echo $KIMI_MODEL_NAME $KIMI_MODEL_BASE_URL $KIMI_MODEL_MAX_CONTEXT_SIZE';
  assert.equal(await show('kimi', me, script), `large-2.5 ${V1} 99000`);
  assert.equal(await show('kimi', me, script, ['--model', 'quick']), `small-1 ${V1} 8000`);
  assert.equal(await show('kimi', me, script, ['--model', 'new']), `new ${V1}`);
  const other = ['--provider', 'openrouter', '--model', 'quick'];
  assert.equal(await show('kimi', me, script, other), 'quick https://openrouter.ai/api/v1');
});

test('the chosen provider wins over another whose key is set, and may be local', async () => {
  const script = 'echo $GOOSE_PROVIDER $GOOSE_MODEL $OLLAMA_HOST';
  const hosted = createUser(gooseHome('google'), { GOOGLE_API_KEY: GATEWAY_KEY });
  assert.equal(await show('goose', hosted, script), 'google large-2.5');
  const local = createUser(gooseHome('ollama', { OLLAMA_HOST: 'localhost' }));
  assert.equal(await show('goose', local, script), 'ollama large-2.5 http://localhost:11434');
});

test("the name of a vendor's own model selects that vendor", async () => {
  const script = 'echo ${FACTORY_API_KEY:+factory}${XAI_API_KEY:+xai}';
  const env = { FACTORY_API_KEY: KEY, XAI_API_KEY: KEY };
  assert.equal(await show('droid', createUser(droidHome('gpt-5.6-sol'), env), script), 'factory');
  const grokHome = { '.grok/config.toml': '[models]\ndefault = "grok-4.6"' };
  assert.equal(await show('grok', createUser(grokHome, env), script), 'xai');
});

const STOPS = [
  ['droid', 'a model that its settings lack', droidHome('custom:Other-0'), /selects "custom:Other-0"/],
  [
    'droid',
    'Bedrock',
    droidHome('custom:Large-0', { provider: 'anthropic', bedrock: {} }),
    /a model with no provider/,
  ],
  [
    'grok',
    'a model with no address',
    { '.grok/config.toml': '[models]\ndefault = "corp"' },
    /selects "corp"/,
  ],
  ['goose', 'a provider that the preset lacks', gooseHome('databricks'), /selects "databricks"/],
  ['goose', 'a key in the keyring', gooseHome('anthropic'), /no key for it. Set ANTHROPIC_API_KEY/],
  [
    'kimi',
    'a login',
    kimiHome('type = "kimi"\nbase_url = "https://api.kimi.com/coding/v1"\napi_key = ""'),
    /Set KIMI_API_KEY/,
  ],
  ['kimi', 'a broken file', { '.kimi-code/config.toml': 'default_model = ' }, /cannot be parsed/],
  [
    'qwen',
    'a password in the address',
    qwenHome(`https://me:hunter2@${GATEWAY}/v1`),
    /holds a user or a password/,
  ],
  [
    'continue',
    'an unset secret',
    continueHome({ provider: 'openai', apiKey: '${{ secrets.GONE }}' }),
    /Set GONE/,
  ],
  ['continue', 'a model from the hub', continueHome({ uses: 'acme/large' }), /a model with no provider/],
];

for (const [preset, what, files, message] of STOPS) {
  test(`${preset} stops at ${what}`, async () => {
    const result = await createUser(files).sbx(['run', preset]);
    assertRan(result, 125);
    assert.match(result.stderr, message);
    assert.doesNotMatch(result.stderr, /hunter2|-key-0/);
  });
}

test('a key is not read from a file that a sandbox can write', async () => {
  const me = createUser({
    ...gooseHome('anthropic'),
    '.config/goose/secrets.yaml': `ANTHROPIC_API_KEY: ${GATEWAY_KEY}`,
  });
  assert.equal(await show('goose', me, 'echo $GOOSE_PROVIDER'), 'anthropic');
  await me.host('mv ~/.config/goose/secrets.yaml . && ln -s "$PWD/secrets.yaml" ~/.config/goose/');
  const result = await me.sbx(['run', 'goose']);
  assertRan(result, 125);
  assert.match(result.stderr, /secrets.yaml, which lies where a sandbox can write/);
});

const SERVED = [
  { preset: 'droid', where: 'customModels', files: droidHome('custom:Large-0') },
  { preset: 'qwen', where: 'modelProviders', files: qwenHome(V1) },
  { preset: 'kimi', where: 'config.toml', files: KIMI_GATEWAY },
  {
    preset: 'kimi',
    where: 'the shell',
    env: {
      KIMI_MODEL_NAME: 'large-2.5',
      KIMI_MODEL_PROVIDER_TYPE: 'anthropic',
      KIMI_MODEL_BASE_URL: BASE,
      KIMI_MODEL_API_KEY: GATEWAY_KEY,
      KIMI_CODE_CUSTOM_HEADERS: `x-portkey-api-key: ${HEADER_KEY}`,
    },
  },
  {
    preset: 'goose',
    where: 'config.yaml and secrets.yaml',
    files: {
      ...gooseHome('openai', {
        OPENAI_HOST: `https://${GATEWAY}`,
        OPENAI_BASE_PATH: 'llm/v1/chat/completions',
      }),
      '.config/goose/secrets.yaml': json({
        OPENAI_API_KEY: GATEWAY_KEY,
        OPENAI_CUSTOM_HEADERS: `x-team=blue,x-portkey-api-key=${HEADER_KEY}`,
      }),
    },
  },
  {
    preset: 'cn',
    where: 'config.yaml and .env',
    files: continueHome({ provider: 'openai', apiBase: V1, apiKey: '${{ secrets.CORP_KEY }}' }),
  },
  {
    preset: 'cn',
    where: "config.yaml, at the vendor's",
    host: 'api.anthropic.com',
    files: continueHome({ provider: 'anthropic', apiKey: GATEWAY_KEY }),
  },
];

for (const { preset, where, files = {}, env, host } of process.env.SBX_TEST_ALL ? SERVED : []) {
  test(`${preset} uses the model chosen in ${where}`, needs(preset, 'node'), async () => {
    const me = createUser(files, { PATH: pathWith(lab, preset, 'node'), ...env });
    const result = await observe(() =>
      me.sbx(['run', preset, '--yolo', '--', ...TASKS[preset]], { timeout: 180_000 }),
    );
    assertServed(result, host);
    const { headers, body } = result.posts.find((post) => post.body.includes('found=0'));
    assert.equal(headers['x-portkey-api-key'], HEADER_KEY);
    assert.match(body, /"model":"large-2\.5"/);
  });
}
