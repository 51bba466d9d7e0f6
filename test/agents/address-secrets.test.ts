import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY } from '../support/agents.js';
import { BASE, GATEWAY, GATEWAY_KEY } from '../support/gateways.js';
import { assertRan, openMachine, write } from '../support/machine.js';
import { continueHome, gooseHome, json, qwenHome } from './chosen-homes.js';

const { user } = await openMachine();

const TOKEN = 'path-0123456789abcdef0123';
const ACCOUNT = 'fedcba9876543210fedcba9876543210';
const SHELL = { CORP_TOKEN: TOKEN, CORP_ACCOUNT: ACCOUNT, CORP_KEY: GATEWAY_KEY, OPENAI_API_KEY: KEY };
const SHOW_ALL = ['--', '-c', "env; grep -rah '' ~ /run/sbx 2>/dev/null; true"];

function createUser(files) {
  const me = user({}, SHELL);
  write(me.home, files);
  return me;
}

const opencodeHome = (name, key = 'CORP_KEY') => ({
  '.config/opencode/opencode.json': json({
    model: 'corp/large',
    provider: { corp: { options: { baseURL: `${BASE}/{env:${name}}/v1`, apiKey: `{env:${key}}` } } },
  }),
});

const HOMES = {
  opencode: opencodeHome,
  qwen: (name) => qwenHome(`${BASE}/$${name}/v1`),
  goose: (name) =>
    gooseHome('openai', { OPENAI_HOST: BASE, OPENAI_BASE_PATH: `$${name}/v1/chat/completions` }),
  cn: (name) => continueHome({ provider: 'openai', apiBase: `${BASE}/\${{ secrets.${name} }}/v1` }),
};

for (const [preset, homeWith] of Object.entries(HOMES)) {
  test(`${preset} gets an account's id in its gateway's path, but no credential`, async () => {
    const allowed = await createUser(homeWith('CORP_ACCOUNT')).sbx(['shell', preset, ...SHOW_ALL]);
    assert.ok(assertRan(allowed).includes(ACCOUNT));

    const me = createUser(homeWith('CORP_TOKEN'));
    const shell = await me.sbx(['shell', preset, ...SHOW_ALL]);
    assert.ok(!(assertRan(shell) + shell.stderr).includes(TOKEN));
    const run = await me.sbx(['run', preset]);
    assertRan(run, 125);
    assert.match(run.stderr, /its address holds CORP_TOKEN, .* --env CORP_TOKEN/);
  });
}

test("the gateway's own key is a credential under any name", async () => {
  const result = await createUser(opencodeHome('CORP_ACCOUNT', 'CORP_ACCOUNT')).sbx(['run', 'opencode']);
  assertRan(result, 125);
  assert.match(result.stderr, /its address holds CORP_ACCOUNT/);
});

test('--env passes such a credential by name, and not by pattern', async () => {
  const me = createUser(opencodeHome('CORP_TOKEN'));
  const show = async (...options) => assertRan(await me.sbx(['shell', 'opencode', ...options, ...SHOW_ALL]));
  const byPattern = await show('--allow', GATEWAY, '--env', 'CORP_*');
  assert.deepEqual([byPattern.includes(ACCOUNT), byPattern.includes(TOKEN)], [true, false]);
  assert.ok((await show('--env', 'CORP_TOKEN')).includes(`${BASE}/${TOKEN}/v1`));
});

test('the plan does not hold the credential of a gateway that is overridden', async () => {
  const words = ['run', 'opencode', '--provider', 'openai', '--dry-run', '--json'];
  const plan = assertRan(await createUser(opencodeHome('CORP_TOKEN')).sbx(words));
  assert.deepEqual([plan.includes(GATEWAY), plan.includes(TOKEN)], [true, false]);
});
