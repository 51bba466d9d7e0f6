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
import {
  json,
  V1,
  qwenHome,
  kimiHome,
  KIMI_GATEWAY,
  gooseHome,
  continueHome,
  droidHome,
  clineHome,
  NANOCODER_PROVIDERS,
} from './chosen-homes.js';

const { lab, user, observe } = await openGatewayMachine();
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

test('an entry whose address refers to a variable is still the chosen one', async () => {
  const me = createUser(qwenHome('$CORP_URL'), { CORP_URL: V1, OPENAI_API_KEY: KEY });
  const plan = assertRan(await me.sbx(['run', 'qwen', '--dry-run']));
  assert.deepEqual([plan.includes(GATEWAY), plan.includes('api.openai.com')], [true, false]);
  assert.equal(await show('qwen', me, 'echo $CORP_URL'), V1);
});

const STOPS = [
  ['cline', 'its account', clineHome({ provider: 'cline' }), /Set CLINE_API_KEY/],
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

test('nanocoder stops at providers in a variable, and does not print them', async () => {
  const result = await createUser({}, { NANOCODER_PROVIDERS: json(NANOCODER_PROVIDERS) }).sbx([
    'run',
    'nanocoder',
  ]);
  assertRan(result, 125);
  assert.match(result.stderr, /NANOCODER_PROVIDERS/);
  assert.doesNotMatch(result.stderr, /-key-0/);
});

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
  {
    preset: 'cline',
    where: 'providers.json',
    files: clineHome({ provider: 'openai-compatible', baseUrl: V1, apiKey: GATEWAY_KEY }),
  },
  {
    preset: 'cline',
    where: "providers.json, at the vendor's",
    host: 'api.anthropic.com',
    files: clineHome({ provider: 'anthropic', apiKey: GATEWAY_KEY }),
  },
  {
    preset: 'nanocoder',
    where: 'its preferences',
    files: {
      '.config/nanocoder/agents.config.json': json({ nanocoder: { providers: NANOCODER_PROVIDERS } }),
      '.config/nanocoder/nanocoder-preferences.json': json({
        lastProvider: 'Corp',
        providerModels: { Corp: 'large-2.5' },
      }),
    },
  },
  { preset: 'droid', where: 'customModels', files: droidHome('custom:Large-0') },
  { preset: 'qwen', where: 'modelProviders', files: qwenHome(V1) },
  {
    preset: 'qwen',
    where: 'modelProviders, at $CORP_URL',
    files: qwenHome('$CORP_URL'),
    env: { CORP_URL: V1 },
  },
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
