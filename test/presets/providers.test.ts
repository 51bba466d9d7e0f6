import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { assertRan, openMachine, read, write } from '../support/machine.ts';

const { lab, user } = await openMachine();
await lab.serve('api.acme.example');
const KEY = 'acme-0123456789abcdefghijklmnop';
const VENDOR = {
  title: 'Acme Cloud',
  baseUrl: 'https://api.acme.example/v2',
  paths: ['POST /think'],
  key: 'ACME_API_KEY',
  header: 'X-Acme-Key',
};

/** A user with a preset of their own, whose agent is the shell. */
function withPreset(fields, env = {}, homeFiles = {}) {
  const me = user({}, env);
  const preset = {
    schemaVersion: 1,
    name: 'acme',
    title: 'Acme',
    testedWith: '1',
    command: 'bash',
    ...fields,
  };
  write(me.home, { ...homeFiles, '.config/sbx/presets/acme.json': JSON.stringify(preset) });
  return {
    ...me,
    run: (script, flags = [], options = {}) => me.sbx(['run', 'acme', ...flags, '--', '-c', script], options),
  };
}

const withVendor = (env?, homeFiles?) =>
  withPreset({ providers: ['acme'], vendorProviders: { acme: VENDOR } }, env, homeFiles);

describe("a vendor's own provider", { concurrency: 2 }, () => {
  test('gets its key on its paths, and the agent holds a placeholder', async () => {
    const me = withVendor({ ACME_API_KEY: KEY });
    const post = (path) =>
      `curl -s -o /dev/null -w '%{http_code} ' -d x -H "x-acme-key: $ACME_API_KEY" https://api.acme.example/v2/${path}`;
    const output = assertRan(
      await me.run(`${post('think')}; ${post('upload')}; env`, ['--provider', 'acme']),
    );
    assert.match(output, /^200 403 /);
    assert.ok(!output.includes(KEY));
    assert.deepEqual(
      lab.requests.map(({ path, headers }) => [path, headers['x-acme-key']]),
      [['/v2/think', KEY]],
    );
  });

  test("of someone else's preset gets no key until the user names it", async () => {
    const me = withVendor({ ACME_API_KEY: KEY });
    const { status, stderr } = await me.run('true');
    assert.equal(status, 125);
    assert.match(stderr, /Acme Cloud \(api\.acme\.example\) +set ACME_API_KEY and add --provider acme/);
    write(me.home, { '.config/sbx/config.yaml': 'provider: [acme]\n' });
    assert.match(assertRan(await me.run('echo "$ACME_API_KEY"')), /\w/);
    // The name in the config does not stop runs without that preset.
    assertRan(await me.inside('true'));
  });

  test('is known to show, validate, why and export', async () => {
    const me = withVendor();
    assertRan(await me.sbx(['preset', 'validate', 'acme']));
    const shown = assertRan(await me.sbx(['preset', 'show', 'acme']));
    assert.match(shown, /acme +api\.acme\.example +ACME_API_KEY/);
    assert.match(shown, /https:\/\/api\.acme\.example\/v2 +POST \/think/);
    const why = await me.sbx(['why', 'api.acme.example', '--preset', 'acme', '--provider', 'acme']);
    assert.match(assertRan(why), /provider acme/);
    assert.match(assertRan(await me.sbx(['export', 'squid', 'acme'])), /api\.acme\.example/);
  });

  test("takes neither a user's provider nor another preset's", async () => {
    const config =
      'providers: { acme: { like: openai, baseUrl: "https://llm.example.com/v1", key: MY_KEY } }';
    const clash = await withVendor({ MY_KEY: KEY }, { '.config/sbx/config.yaml': config }).run('true', [
      '--provider',
      'acme',
    ]);
    assert.equal(clash.status, 125);
    assert.match(clash.stderr, /providers\.acme: the preset acme has a provider of this name/);

    const moved = { acme: { baseUrl: 'https://other.example' } };
    const later = JSON.stringify({
      schemaVersion: 1,
      name: 'later',
      extends: 'acme',
      vendorProviders: moved,
    });
    const me = withVendor({}, { '.config/sbx/presets/later.json': later });
    assert.match(
      (await me.sbx(['run', 'later'])).stderr,
      /belongs to the provider acme .* at api\.acme\.example/,
    );
  });
});

describe('set-up by dialect', { concurrency: 2 }, () => {
  const AGENT = {
    providers: ['kimi', 'openai', 'anthropic'],
    singleProvider: true,
    dialects: {
      all: { keyAs: 'A_KEY', env: { A_MODEL: '{model}' }, exclude: { 'api.kimi.com': 'remote settings' } },
      'openai-chat': { env: { A_URL: 'chat {baseUrl}' } },
      anthropic: { env: { A_URL: 'messages {root}' } },
    },
    providerSetup: { kimi: { defaultModel: 'usual' } },
    model: { from: ['A_MODEL'] },
    routes: { files: ['~/.acme/config.yaml'] },
  };
  const SHOW = 'echo "$A_URL $A_MODEL"';

  test("takes the model from --model, the shell, the agent's settings or the preset", async () => {
    const me = withPreset(AGENT, { ANTHROPIC_API_KEY: KEY });
    assert.match(
      (await me.run(SHOW)).stderr,
      /Anthropic needs the name of a model\. Add --model NAME, or set A_MODEL\./,
    );
    assert.match(assertRan(await me.run(SHOW, [], { env: { KIMI_API_KEY: KEY } })), / usual\n/);
    write(me.home, { '.acme/config.yaml': 'A_MODEL: saved\n' });
    assert.equal(assertRan(await me.run(SHOW)), 'messages https://api.anthropic.com saved\n');
    const env = { A_MODEL: 'exported' };
    assert.match(assertRan(await me.run(SHOW, [], { env })), / exported\n/);
    assert.match(assertRan(await me.run(SHOW, ['--model', 'asked'], { env })), / asked\n/);
  });

  test("serves a provider of the user's own", async () => {
    const config =
      'providers: { corp: { like: openai, baseUrl: "https://llm.example.com/v1", key: MY_KEY } }';
    const me = withPreset(AGENT, { MY_KEY: KEY }, { '.config/sbx/config.yaml': config });
    const output = assertRan(await me.run(SHOW, ['--provider', 'corp', '--model', 'm']));
    assert.equal(output, 'chat https://llm.example.com/v1 m\n');
  });

  test('puts the model in an export, which cannot do without it', async () => {
    const me = withPreset({ ...AGENT, install: [{ npm: 'acme' }] });
    const words = ['export', 'compose', 'acme', '--provider', 'openai', '--out', 'box'];
    assert.match((await me.sbx(words)).stderr, /Acme needs the name of a model/);
    assertRan(await me.sbx([...words, '--model', 'asked']));
    const compose = read(me.project, 'box/compose.yaml');
    assert.match(compose, /A_MODEL: "?asked/);
    assert.doesNotMatch(compose, /agent's own option/);
  });

  test("excludes one provider's host for the others only", async () => {
    const me = withPreset(AGENT);
    assertRan(await me.sbx(['preset', 'validate', 'acme']));
    const why = async (provider) =>
      (await me.sbx(['why', 'api.kimi.com', '--preset', 'acme', '--provider', provider])).stdout;
    assert.match(await why('openai'), /remote settings/);
    assert.match(await why('kimi'), /provider kimi/);
  });
});

test('with a key but no required variable, the variable is named', async () => {
  const fields = { providers: ['openai'], providerSetup: { openai: { requires: ['A_TEAM'] } } };
  const { status, stderr } = await withPreset(fields, { OPENAI_API_KEY: KEY }).run('true');
  assert.equal(status, 125);
  assert.match(stderr, /Acme needs A_TEAM to use openai\. Add --env A_TEAM=VALUE/);
});
