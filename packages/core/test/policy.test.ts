import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { compilePolicy } from '#egress/rules/index.js';
import { PROVIDERS } from '../src/catalog/providers.js';
import type { Catalogue } from '../src/model/provider.js';
import { buildPolicy } from '../src/policy/build.js';
import { withGivenValues } from '../src/policy/choose-providers.js';
import { decideModelAccess } from '../src/policy/decide-routes.js';
import { detectRoutes } from '../src/policy/detect-routes.js';
import { explainUnservedRoute, listRouteCautions } from '../src/policy/route-messages.js';
import { readPresetFile } from '../src/preset/read.js';
import type { Preset } from '../src/preset/schema.js';
import type { Settings } from '../src/settings/settings.js';

interface Setup {
  shell?: Record<string, string>;
  /** The agent's settings, by path in the home. */
  files?: Record<string, unknown>;
  flags?: Settings;
  config?: Settings;
  logins?: string[];
  catalogue?: Catalogue;
}

const presets = new Map<string, Preset>();

function decide(name: string | undefined, setup: Setup) {
  const { shell = {}, files = {}, flags = {}, config = {}, logins = [], catalogue = PROVIDERS } = setup;
  if (name && !presets.has(name)) {
    presets.set(name, readPresetFile(join(import.meta.dirname, `../../../presets/${name}/preset.yaml`)));
  }
  const layers = [{ file: '/home/me/config.yaml', settings: config }, { settings: flags }];
  const environment = withGivenValues(shell, layers);
  const preset = presets.get(name ?? '');
  const facts = { preset, catalogue, layers, environment, logins, sbx: 'sbx', home: '/home/me' };
  const settings = Object.entries(files).map(([path, data]) => ({ file: `/home/me/${path}`, data }));
  const policy = buildPolicy(facts, decideModelAccess(facts, detectRoutes({ ...facts, settings })), []);
  const unserved = policy.routes.find(({ outcome }) => outcome === 'unserved');
  return {
    policy,
    providers: policy.providers.map((choice) => choice.name),
    keys: policy.secrets.map(({ variable, hosts }) => `${variable}@${hosts.join()}`),
    stop: unserved ? explainUnservedRoute(unserved, facts) : '',
    cautions: listRouteCautions(policy, facts).join('\n'),
  };
}

const GATEWAY = 'https://gw.example/v1';
const [ANTHROPIC, OPENAI] = [{ ANTHROPIC_API_KEY: 'k' }, { OPENAI_API_KEY: 'k' }];
const CLAUDE_GATEWAY = { ...ANTHROPIC, ANTHROPIC_BASE_URL: GATEWAY };
const claude = (data: unknown) => ({ '.claude/settings.json': data });
const codex = (data: unknown) => ({ '.codex/config.toml': data });
const crush = (data: unknown) => ({ '.config/crush/crush.json': data });
const opencode = (data: unknown) => ({ '.config/opencode/opencode.json': data });
const CODEX_AZURE = { model_providers: { azure: { base_url: GATEWAY, env_key: 'AZURE_API_KEY' } } };
const CRUSH_CORP = { providers: { corp: { base_url: GATEWAY, api_key: '$CORP_KEY' } } };
const onOpenAI = { models: { large: { provider: 'openai' } } };

// prettier-ignore
const STOPS: [string, string, Setup, RegExp][] = [
  ['a base URL in the shell', 'claude-code', { shell: CLAUDE_GATEWAY }, /^ANTHROPIC_BASE_URL in your shell sends model requests to gw\.example\..*\nTo use it: --env ANTHROPIC_BASE_URL --secret ANTHROPIC_API_KEY@gw\.example\n/],
  ['a base URL and a stored login', 'claude-code', { shell: { ANTHROPIC_BASE_URL: GATEWAY }, logins: ['anthropic'] }, /gw\.example/],
  ['a key helper', 'claude-code', { files: claude({ env: { ANTHROPIC_BASE_URL: GATEWAY }, apiKeyHelper: 'vault' }) }, /To use it: --secret ANTHROPIC_AUTH_TOKEN@gw\.example\n.*apiKeyHelper/],
  ['a key bound to a gateway that the agent is not told of', 'claude-code', { shell: CLAUDE_GATEWAY, flags: { secret: ['ANTHROPIC_API_KEY@gw.example'] } }, /--env ANTHROPIC_BASE_URL/],
  ['a wildcard that merely covers the gateway', 'claude-code', { files: claude({ env: { ANTHROPIC_BASE_URL: GATEWAY } }), flags: { allow: ['*.example'] } }, /gw\.example/],
  ['a server on loopback', 'claude-code', { shell: { ANTHROPIC_BASE_URL: 'http://localhost:4000' } }, /--env ANTHROPIC_BASE_URL --host-port 4000/],
  ['an address with no scheme', 'claude-code', { shell: { ANTHROPIC_BASE_URL: 'gw.example:8080' } }, /no URL/],
  ["a host that starts like the vendor's", 'claude-code', { shell: { ANTHROPIC_BASE_URL: 'https://api.anthropic.com.gw.example' } }, /com\.gw\.example/],
  ['Bedrock with a profile', 'claude-code', { shell: { ...ANTHROPIC, CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'dev' } }, /Amazon Bedrock.*\n.*--provider bedrock/],
  ['Vertex in the settings', 'claude-code', { shell: ANTHROPIC, files: claude({ env: { CLAUDE_CODE_USE_VERTEX: 1 } }) }, /^env\.CLAUDE_CODE_USE_VERTEX in \/home\/me\/\.claude\/settings\.json .*Vertex/],
  ['Foundry', 'claude-code', { shell: { CLAUDE_CODE_USE_FOUNDRY: 'true' } }, /Azure/],
  ['a selected provider', 'codex', { shell: OPENAI, files: codex({ ...CODEX_AZURE, model_provider: 'azure' }) }, /--secret AZURE_API_KEY@gw\.example/],
  ["a profile's provider", 'codex', { shell: OPENAI, files: codex({ ...CODEX_AZURE, profile: 'work', profiles: { work: { model_provider: 'azure' } } }) }, /gw\.example/],
  ['a misspelled selection', 'codex', { shell: OPENAI, files: codex({ ...CODEX_AZURE, model_provider: 'Azure' }) }, /selects "Azure" and gives no address/],
  ['a built-in local provider', 'codex', { shell: OPENAI, files: codex({ model_provider: 'ollama' }) }, /To use it: --provider ollama\n/],
  ['an enterprise host', 'copilot', { shell: { GH_HOST: 'acme.ghe.com' } }, /GH_HOST .*GitHub Enterprise \(acme\.ghe\.com\)/],
  ['a provider of its own', 'copilot', { shell: { COPILOT_PROVIDER_BASE_URL: GATEWAY, COPILOT_PROVIDER_TYPE: 'azure' } }, /--env COPILOT_PROVIDER_BASE_URL --env COPILOT_PROVIDER_TYPE --secret/],
  ['a list of providers', 'copilot', { files: { '.copilot/providers.json': { providers: [{ baseUrl: GATEWAY }] } } }, /gw\.example.*\nsbx cannot follow it/],
  ['a provider that the agent may pick', 'crush', { shell: OPENAI, files: crush(CRUSH_CORP) }, /--secret CORP_KEY@gw\.example/],
  ["an unselected provider that takes the vendor's variable", 'crush', { shell: OPENAI, files: crush({ ...onOpenAI, providers: { corp: { base_url: GATEWAY, api_key: '${OPENAI_API_KEY}' } } }) }, /sends OPENAI_API_KEY to gw\.example/],
  ['Vertex', 'gemini', { shell: { GEMINI_API_KEY: 'k' }, files: { '.gemini/settings.json': { security: { auth: { selectedType: 'vertex-ai' } } } } }, /Vertex/],
  ['an address in a variable', 'opencode', { shell: { ...OPENAI, CORP: GATEWAY }, files: opencode({ model: 'corp/x', provider: { corp: { options: { baseURL: '{env:CORP}' } } } }) }, /gw\.example/],
  ['a selected cloud', 'opencode', { shell: OPENAI, files: opencode({ model: 'amazon-bedrock/x' }) }, /Amazon Bedrock.*\nsbx cannot reach/],
  ["the vendor's usual variable", 'pi', { shell: { ...OPENAI, OPENROUTER_API_KEY: 'k', OPENAI_BASE_URL: GATEWAY } }, /OPENAI_BASE_URL/],
  ['Azure', 'pi', { shell: { AZURE_OPENAI_RESOURCE_NAME: 'acme' } }, /Azure \(acme\)/],
];

for (const [what, preset, setup, message] of STOPS) {
  test(`${preset} gets no provider with ${what}`, () => {
    const { providers, stop } = decide(preset, setup);
    assert.deepEqual(providers, []);
    assert.match(stop, message);
  });
}

// prettier-ignore
const RUNS: [string, string, Setup, string[]][] = [
  ["the vendor's own address", 'claude-code', { shell: { ...ANTHROPIC, ANTHROPIC_BASE_URL: 'https://api.anthropic.com/' } }, ['anthropic']],
  ['switches that are off', 'claude-code', { shell: { ...ANTHROPIC, CLAUDE_CODE_USE_VERTEX: '0', ANTHROPIC_BASE_URL: '' } }, ['anthropic']],
  ['Bedrock and its key', 'claude-code', { shell: { CLAUDE_CODE_USE_BEDROCK: '1', AWS_BEARER_TOKEN_BEDROCK: 'k' } }, ['bedrock']],
  ['the vendor selected', 'codex', { shell: OPENAI, files: codex({ ...CODEX_AZURE, model_provider: 'openai' }) }, ['openai']],
  ['an unselected provider', 'codex', { shell: OPENAI, files: codex(CODEX_AZURE) }, ['openai']],
  ['a known provider under its own name', 'codex', { shell: { OPENROUTER_API_KEY: 'k' }, files: codex({ model_provider: 'or', model_providers: { or: { base_url: 'https://openrouter.ai/api/v1' } } }) }, ['openrouter']],
  ['the public GitHub', 'copilot', { shell: { GH_HOST: 'github.com' }, logins: ['copilot'] }, ['copilot']],
  ["another agent's gateway", 'copilot', { shell: { OPENAI_BASE_URL: GATEWAY }, logins: ['copilot'] }, ['copilot']],
  ["another agent's gateway and no login yet", 'copilot', { shell: { OPENAI_BASE_URL: GATEWAY } }, ['copilot']],
  ["a gateway passed in for the project's own use", 'copilot', { shell: { OPENAI_BASE_URL: GATEWAY }, flags: { env: ['OPENAI_BASE_URL'] }, logins: ['copilot'] }, ['copilot']],
  ['a key for an unselected provider too', 'crush', { shell: OPENAI, files: crush({ ...CRUSH_CORP, ...onOpenAI }), flags: { secret: ['CORP_KEY@gw.example'] } }, ['openai']],
  ["--provider, and the gateway's port open for other work", 'claude-code', { shell: ANTHROPIC, files: claude({ env: { ANTHROPIC_BASE_URL: 'http://localhost:4000' } }), flags: { provider: ['anthropic'], hostPort: [4000] } }, ['anthropic']],
  ['another provider selected', 'crush', { shell: OPENAI, files: crush({ ...CRUSH_CORP, ...onOpenAI }) }, ['openai']],
  ['a gateway for a provider with no key', 'pi', { shell: { OPENROUTER_API_KEY: 'k', OPENAI_BASE_URL: GATEWAY } }, ['openrouter']],
];

for (const [what, preset, setup, expected] of RUNS) {
  test(`${preset} keeps its provider with ${what}`, () => {
    const { providers, stop } = decide(preset, setup);
    assert.deepEqual({ providers, stop }, { providers: expected, stop: '' });
  });
}

const FOLLOW = { env: ['ANTHROPIC_BASE_URL'], secret: ['ANTHROPIC_API_KEY@gw.example'] };

test("a gateway's key goes to the gateway alone, and the vendor is closed", () => {
  for (const setup of [
    { flags: FOLLOW },
    { config: FOLLOW },
    { flags: { ...FOLLOW, provider: ['anthropic'] } },
    { flags: FOLLOW, config: { provider: ['anthropic'] } },
    { flags: FOLLOW, logins: ['anthropic'] },
  ]) {
    const { policy, keys } = decide('claude-code', { shell: CLAUDE_GATEWAY, ...setup });
    assert.deepEqual(keys, ['ANTHROPIC_API_KEY@gw.example']);
    assert.deepEqual(
      policy.network.allow.map(({ rule }) => rule),
      ['gw.example'],
    );
  }
});

test('a gateway that gets no key is pointed out', () => {
  const flags = { env: ['ANTHROPIC_BASE_URL'], allow: ['gw.example'] };
  const { keys, cautions } = decide('claude-code', { shell: CLAUDE_GATEWAY, flags });
  assert.deepEqual(keys, []);
  assert.match(cautions, /add: --secret ANTHROPIC_API_KEY@gw\.example$/);
});

test("--provider wins over the config file's gateway", () => {
  const { policy } = decide('claude-code', {
    shell: CLAUDE_GATEWAY,
    config: FOLLOW,
    flags: { provider: ['ollama'] },
  });
  const values = policy.variables
    .filter(({ name }) => name === 'ANTHROPIC_BASE_URL')
    .map(({ value }) => value);
  assert.deepEqual(values, ['http://127.0.0.1:11434']);
});

test("the vendor, when asked for, gets only a key in the vendor's own variable, and that is said", () => {
  const flags = { provider: ['anthropic'] };
  const token = { ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_AUTH_TOKEN: 'k' };
  assert.deepEqual(decide('claude-code', { shell: token, flags }).keys, []);
  const { keys, cautions } = decide('claude-code', { shell: CLAUDE_GATEWAY, flags });
  assert.deepEqual(keys, ['ANTHROPIC_API_KEY@api.anthropic.com']);
  assert.match(cautions, /ANTHROPIC_API_KEY and the requests go to Anthropic itself, not to gw\.example/);
});

test('no credential in a URL or a key field reaches the policy or a message', () => {
  const corp = { base_url: 'https://me:canary@gw.example/v1?key=canary', api_key: 'canary' };
  const result = decide('crush', { files: crush({ providers: { corp } }) });
  assert.match(result.stop, /gw\.example/);
  assert.doesNotMatch(JSON.stringify(result), /canary/);
});

test('the policy carries the provider from the catalogue that it was given', () => {
  const corp = { title: 'Corp', baseUrl: GATEWAY, paths: ['POST /chat'], keys: ['CORP_KEY'] };
  const setup = { shell: { CORP_KEY: 'k' }, flags: { provider: ['corp'] } };
  const { policy, keys } = decide(undefined, { ...setup, catalogue: { corp } });
  assert.deepEqual([policy.providers[0]?.provider, keys], [corp, ['CORP_KEY@gw.example']]);
  assert.throws(() => decide(undefined, setup), /no provider is named "corp"/);
});

test("a config file's provider counts only where the agent supports it, and an option's must", () => {
  const asked = { provider: ['openai'] };
  assert.deepEqual(decide('claude-code', { shell: ANTHROPIC, config: asked }).providers, ['anthropic']);
  assert.throws(() => decide('claude-code', { flags: asked }), /cannot use openai/);
  assert.equal(decide('pi', { shell: OPENAI, config: asked }).policy.providers[0]?.chosenBy, 'config');
});

test("the model's key is never just the first secret", () => {
  const secret = ['GH_TOKEN@github.com', ...FOLLOW.secret];
  const gateway = decide('claude-code', { shell: CLAUDE_GATEWAY, flags: { ...FOLLOW, secret } });
  assert.equal(gateway.policy.modelKey, 'ANTHROPIC_API_KEY');
  assert.equal(decide('claude-code', { flags: { secret: secret.slice(0, 1) } }).policy.modelKey, undefined);
});

test("a provider's key works on its model paths, and on none that mints a token or changes the account", () => {
  const COPILOT = 'api.individual.githubcopilot.com';
  const cases: [string, string, string, string][] = [
    [
      'copilot',
      'copilot',
      'GET api.github.com/copilot_internal/user',
      'GET api.github.com/copilot_internal/v2/token',
    ],
    ['copilot', 'copilot', `POST ${COPILOT}/auto`, `POST ${COPILOT}/models/gpt-5/policy`],
    ['copilot', 'copilot', `POST ${COPILOT}/models/session/intent`, `POST ${COPILOT}/models/session/policy`],
    [
      'claude-code',
      'anthropic',
      'GET api.anthropic.com/api/oauth/usage',
      'GET api.anthropic.com/api/oauth/organizations/1/payment_method',
    ],
    ['crush', 'hyper', 'POST hyper.charm.land/v1/chat/completions', 'POST hyper.charm.land/api/v1/keys'],
  ];
  for (const [preset, provider, ...requests] of cases) {
    const shell = { ...ANTHROPIC, COPILOT_GITHUB_TOKEN: 'k', HYPER_API_KEY: 'k' };
    const rules = compilePolicy(decide(preset, { shell, flags: { provider: [provider] } }).policy.network);
    const actions = requests.map((request) => {
      const [, method, host = '', path] = /^(\w+) ([^/]+)(.*)/.exec(request) ?? [];
      return rules.decide({ protocol: 'tcp', host, port: 443, method, path }).action;
    });
    assert.deepEqual(actions, ['allow', 'deny'], requests.join(', '));
  }
});
