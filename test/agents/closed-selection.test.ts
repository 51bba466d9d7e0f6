import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';

const { user } = await openMachine();

const omp = (model) => ({ '.omp/agent/config.yml': `modelRoles: { default: ${model} }` });
const kilo = (model, more = {}) => ({ '.config/kilo/kilo.json': JSON.stringify({ model, ...more }) });
const crush = (provider) => ({
  '.config/crush/crush.json': JSON.stringify({ models: { large: { provider } } }),
});
const pi = (defaultProvider) => ({ '.pi/agent/settings.json': JSON.stringify({ defaultProvider }) });

function plan(preset, files, words = []) {
  const me = user({}, { OPENAI_API_KEY: KEY });
  write(me.home, files);
  return me.sbx(['run', preset, '--dry-run', ...words]);
}

// prettier-ignore
const STOPS = [
  ['omp', omp('anthropic/claude-sonnet-4-5'), /modelRoles\.default in .* selects "anthropic".* set ANTHROPIC_API_KEY/],
  ['omp', omp('openai-codex/gpt-5'), /selects "openai-codex", which the preset omp does not serve/],
  ['kilo', kilo('kilo/anthropic/claude-sonnet-4.5'), /selects "kilo".* set KILO_API_KEY/],
  ['pi', pi('openai-codex'), /login pi --provider chatgpt/],
  ['pi', pi('acme'), /defaultProvider in .* selects "acme", which the preset pi does not serve/],
  ['crush', crush('acme'), /selects "acme", which the preset crush does not serve/],
];

for (const [preset, files, message] of STOPS) {
  test(`${preset} does not fall back to another provider from ${Object.values(files)}`, async () => {
    const { status, stderr } = await plan(preset, files);
    assert.notEqual(status, 0);
    assert.match(stderr, message);
    assert.match(stderr, /To use another provider: --provider openai/);
  });
}

// prettier-ignore
const RUNS = [
  ['its provider has a key', 'kilo', kilo('openai/gpt-5')],
  ['it names only a model', 'omp', omp('gpt-5')],
  ['--provider names another', 'kilo', kilo('kilo/auto'), ['--provider', 'openai']],
  ["the agent's arguments name another model", 'omp', omp('anthropic/opus'), ['--', '--model', 'gpt-5']],
  ['the options open its host', 'omp', omp('acme/large'), ['--allow', 'api.acme.example']],
  ['the options open the host of an unknown provider', 'pi', pi('acme'), ['--allow', 'api.acme.example']],
  ['its provider has a key', 'crush', crush('openai')],
];

for (const [why, preset, files, words] of RUNS) {
  test(`a selection does not stop ${preset} when ${why}`, async () => {
    assert.match(assertRan(await plan(preset, files, words)), /api\.openai\.com/);
  });
}

test('a closed provider for side tasks is named, and the run starts', async () => {
  const planWith = (small_model) => plan('kilo', kilo('openai/gpt-5', { small_model }));
  const closed = await planWith('anthropic/claude-haiku-4-5');
  assertRan(closed);
  assert.match(closed.stderr, /small_model in .* selects "anthropic".* set ANTHROPIC_API_KEY\n.*Side tasks/);
  const open = await planWith('openai/gpt-5-mini');
  assertRan(open);
  assert.doesNotMatch(open.stderr, /small_model/);
});

test('a gateway for side tasks does not stand in for a closed provider', async () => {
  const provider = { corp: { options: { baseURL: 'https://gw.corp.example/v1', apiKey: 'unused' } } };
  const planWith = (model) => plan('kilo', kilo(model, { small_model: 'corp/small', provider }));
  const closed = await planWith('anthropic/claude-sonnet-4-5');
  assertRan(closed, 125);
  assert.match(closed.stderr, /model in .* selects "anthropic"/);
  for (const model of ['openai/gpt-5', 'corp/large']) {
    const open = await planWith(model);
    assert.match(assertRan(open), /gw\.corp\.example/);
    assert.doesNotMatch(open.stderr, /selects/);
  }
});

test('on a terminal, the offer of another provider says which one is closed', async () => {
  const me = user({}, { OPENAI_API_KEY: KEY });
  write(me.home, pi('anthropic'));
  const terminal = await me.terminal();
  terminal.type('sbx run pi');
  await terminal.waitFor(/selects\s+"anthropic"[^]*Choose 1 to/);
  terminal.press('C-c');
});

test("a subscription's login serves a selection under the vendor's name", async () => {
  const me = user({}, {});
  const fields = { openai: { type: 'oauth', access: 'a', refresh: 'r', expires: 1 } };
  write(me.home, {
    '.config/opencode/opencode.json': JSON.stringify({ model: 'openai/gpt-5' }),
    '.local/state/sbx/logins/opencode/chatgpt.json': JSON.stringify({ version: 1, fields }),
  });
  assert.match(assertRan(await me.sbx(['run', 'opencode', '--dry-run'])), /chatgpt\.com/);
});
