import assert from 'node:assert/strict';
import { test } from 'node:test';
import { serveProvider } from '@sbx/testkit';
import { AGENTS, KEY, pathWith } from '../support/agents.js';
import { assertRan, openMachine } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();
const MORE_AGENTS = [
  {
    preset: 'codex',
    tools: ['codex', 'node'],
    env: { OPENAI_API_KEY: KEY },
    headless: ['exec', '--skip-git-repo-check', 'go'],
  },
  {
    preset: 'gemini',
    tools: ['gemini', 'node'],
    env: { GEMINI_API_KEY: KEY, GEMINI_MODEL: 'gemini-2.5-pro' },
    headless: ['-p', 'go'],
  },
  { preset: 'opencode', tools: ['opencode'], env: { ANTHROPIC_API_KEY: KEY }, headless: ['run', 'go'] },
];
const hosts = [...new Set(AGENTS.map(({ host }) => host)), 'generativelanguage.googleapis.com'];
await serveProvider(lab, { hosts, command: 'true' });

const ASK = `curl -so /dev/null -w '%{http_code} ' -d '{"model":"m","messages":[]}' https://api.openai.com/v1/chat/completions`;

test('the report and the log show the usage, and the request after a limit is refused', async () => {
  const me = user({}, { OPENAI_API_KEY: KEY });
  const askThrice = (flags) => me.inside(`${ASK}; ${ASK}; ${ASK}`, ['--provider', 'openai', ...flags]);
  const free = await askThrice(['--json', '--quiet']);
  assert.equal(assertRan(free), '200 200 200 ');
  assert.deepEqual(JSON.parse(free.stderr).usage, { requests: 3, inputTokens: 3, outputTokens: 3 });
  for (const [option, limit] of [
    ['--max-tokens', '3'],
    ['--max-requests', '2'],
  ]) {
    const limited = await askThrice([option, limit]);
    assert.equal(assertRan(limited), '200 200 400 ');
    assert.match(
      limited.stderr,
      new RegExp(`2 model requests, 2 tokens in, 2 out.*reached its ${option}`, 's'),
    );
  }
  assert.match(
    assertRan(await me.sbx(['log'])),
    /the budget is spent.*2 model requests, 2 tokens in, 2 out/s,
  );
});

test('a run that fails at its budget does not blame a hidden file', async () => {
  const me = user({ '.env': 'A=1' }, { OPENAI_API_KEY: KEY });
  const askAndFail = (limit) =>
    me.inside(`${ASK}; ${ASK}; false`, ['--provider', 'openai', '--max-requests', limit]);
  const { stderr } = await askAndFail('1');
  assert.match(stderr, /reached its --max-requests/);
  assert.doesNotMatch(stderr, /read as empty/);
  assert.match((await askAndFail('5')).stderr, /read as empty/);
});

test('a bad limit is refused, and a provider that cannot be counted is named', async () => {
  const me = user();
  assert.match((await me.inside('true', ['--max-tokens', '2M'])).stderr, /"2M" is not a count/);
  const local = await me.inside('true', ['--provider', 'ollama', '--max-requests', '1']);
  assert.match(local.stderr, /cannot count requests to Ollama/);
});

// SBX_TEST_ALL=1 tries every agent.
const agents = process.env.SBX_TEST_ALL ? [...AGENTS, ...MORE_AGENTS] : AGENTS.slice(0, 1);
for (const { preset, tools, env, headless } of agents) {
  test(`${preset} stops at a spent budget, and does not retry`, needs(...tools), async () => {
    const me = user({}, { PATH: pathWith(lab, ...tools), ...env });
    const result = await me.sbx(['run', preset, '--max-requests', '1', '--yolo', '--', ...headless], {
      timeout: 60_000,
    });
    assert.match(result.stderr, /reached its --max-requests/);
    assert.match(result.stdout + result.stderr, /budget is spent/);
    const refused = assertRan(await me.sbx(['log', '--denied', '--json'])).match(/budget is spent/g);
    // Beside its task, Crush asks for a title from each of two models, and whichever request is first gets through.
    assert.ok(refused.length <= (preset === 'crush' ? 3 : 1), result.stdout + result.stderr);
  });
}
