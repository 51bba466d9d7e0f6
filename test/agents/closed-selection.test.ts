import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY } from '../support/agents.js';
import { assertRan, openMachine, write } from '../support/machine.js';

const { user } = await openMachine();

const omp = (model) => ({ '.omp/agent/config.yml': `modelRoles: { default: ${model} }` });
const kilo = (model) => ({ '.config/kilo/kilo.json': JSON.stringify({ model }) });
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
];

for (const [why, preset, files, words] of RUNS) {
  test(`a selection does not stop ${preset} when ${why}`, async () => {
    assert.match(assertRan(await plan(preset, files, words)), /api\.openai\.com/);
  });
}

test("a subscription's login serves a selection under the vendor's name", async () => {
  const me = user({}, {});
  const fields = { openai: { type: 'oauth', access: 'a', refresh: 'r', expires: 1 } };
  write(me.home, {
    '.config/opencode/opencode.json': JSON.stringify({ model: 'openai/gpt-5' }),
    '.local/state/sbx/logins/opencode/chatgpt.json': JSON.stringify({ version: 1, fields }),
  });
  assert.match(assertRan(await me.sbx(['run', 'opencode', '--dry-run'])), /chatgpt\.com/);
});
