import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, checkout, openMachine, snapshot, write } from '../support/machine.js';
import { needs } from '../support/tools.js';

const { lab, user } = await openMachine();

/** A user whose `crush` prints its arguments. */
function userWithAgent(env = {}) {
  const me = user();
  write(me.home, { 'bin/crush': `#!/bin/sh\nshift 2; printf '[%s]' "$@"` });
  const all = { PATH: `${me.home}/bin:${lab.env.PATH}`, OPENROUTER_API_KEY: 'a-key', ...env };
  return {
    ...me,
    sbx: (args) => me.sbx(args, { env: all }),
    bin: (args) => me.host(`${checkout}/presets/crush/bin.cjs ${args}`, { env: all }),
  };
}

test('bad input gets one line with a suggestion, and status 125', async () => {
  const cases = [
    [['run', 'crsuh'], /no preset is named "crsuh"\. Did you mean crush\?/],
    [['run', 'crush', '--alow', 'a.test'], /unknown option "--alow"\. Did you mean --allow\?/],
    [['run', 'crush', '-p', 'hi'], /unknown option "-p"\..* run crush -- -p/],
    [['run', '--allow', 'a b!', '--', 'true'], /--allow: .*"a b!"/],
    [['run', '--allow', 'a.test:99999', '--', 'true'], /99999/],
    [['run', '--allow', '--', 'true'], /--allow needs a value/],
    [['run', '--ro', 'nowhere', '--', 'true'], /--ro: ".*nowhere" does not exist/],
    [['run', '--rw', '~', '--', 'true'], /is your home/],
    [['run', '--project', 'nowhere', '--', 'true'], /--project: ".*nowhere" is not a folder/],
    [['run', '--timeout', 'soon', '--', 'true'], /--timeout: "soon" is not a duration.*10m/],
    [['run', '--home', 'temp', '--', 'true'], /--home: "temp".*Did you mean tmp\?/],
    [['run', '--env', '1=x', '--', 'true'], /--env: "1" is not a variable name/],
    [['run', '--publish', '0', '--', 'true'], /--publish: "0" is not a port/],
    [['run', 'crush', '--provider', 'opnai'], /Did you mean openai\?/],
    [['run', 'claude', '--provider', 'groq'], /Claude Code cannot use groq\. Choose from: anthropic/],
    [['run', 'copilot', '--provider', 'openai'], /needs COPILOT_MODEL.*--env COPILOT_MODEL=/],
    [['run', '\x1b[2Jx'], /"\\x1b\[2Jx"/],
    [['run'], /nothing to run/],
    [['rnu'], /unknown command 'rnu'\. Did you mean run\?/],
    [['preset', 'show', 'nope'], /no preset is named "nope"/],
  ];
  const me = user();
  for (const [args, message] of cases) {
    const result = await me.sbx(args);
    assert.equal(assertRan(result, 125), '');
    assert.match(result.stderr, /^sbx: [^\n]+\n$/);
    assert.match(result.stderr, message);
  }
});

test("sbx's options come first, and the rest is the agent's", async () => {
  const me = userWithAgent();
  assert.equal(
    assertRan(await me.sbx(['run', '--quiet', 'crush', '--timeout=1m', 'models', '--allow', '--', 'x'])),
    '[models][--allow][--][x]',
  );
  assert.equal(assertRan(await me.sbx(['run', 'crush', '--', '--help', ''])), '[--help][]');
  assert.equal(await me.bin('--quiet -- --debug'), '[--debug]');
  assert.match(await me.bin('--help'), /--provider[^]*Examples:/);
});

test('--yolo is added only where the subcommand takes it', async () => {
  const me = userWithAgent();
  assert.equal(assertRan(await me.sbx(['run', 'crush', '--yolo'])), '[--yolo]');
  assert.equal(assertRan(await me.sbx(['run', 'crush', '--yolo', 'run', 'hi'])), '[run][hi]');
  const yolo = async (...words) => assertRan(await me.sbx(['run', 'crush', '--yolo', '--', ...words]));
  assert.equal(await yolo('--cwd', 'projects'), '[--yolo][--cwd][projects]');
  assert.equal(await yolo('--cwd', 'a', '--debug', 'projects'), '[--cwd][a][--debug][projects]');
});

test('providers follow from their own keys, never from a general token', async () => {
  const providers = async (env, ...args) => {
    const plan = JSON.parse(assertRan(await user({}, env).sbx(['run', ...args, '--dry-run', '--json'])));
    return plan.policy.providers
      .map(({ name, mode }) => `${name} ${mode}`)
      .concat(plan.policy.secrets.map(({ name }) => name));
  };
  const general = { HF_TOKEN: 'a', GH_TOKEN: 'b', VERCEL_API_KEY: 'c' };
  assert.deepEqual(await providers({ ...general, GROQ_API_KEY: 'd' }, 'pi'), ['groq key', 'GROQ_API_KEY']);
  assert.deepEqual(await providers(general, 'pi', '--provider', 'huggingface'), [
    'huggingface key',
    'HF_TOKEN',
  ]);
  assert.deepEqual(await providers({ KIMI_API_KEY: 'a' }, 'crush'), ['kimi key', 'KIMI_CODING_API_KEY']);
  assert.deepEqual(await providers({ ...general, OPENAI_API_KEY: 'a' }, 'copilot'), ['copilot signing-in']);
  assert.deepEqual(await providers({}, 'claude'), ['anthropic signing-in']);
});

test('--dry-run shows each grant with its source, and writes nothing', async () => {
  const me = user({ '.env': 'A=1' });
  const before = snapshot(me.home);
  const plan = assertRan(
    await me.sbx(['run', 'crush', '--provider', 'openai', '--allow', 'Docs.Test.', '--dry-run']),
  );
  for (const line of [
    /allow +docs\.test +--allow/,
    /POST api\.openai\.com\/v1\/chat\S+ +provider openai/,
    /exclude +api\.github\.com +preset crush +release check/,
    /hidden-file +\S+\.env/,
  ]) {
    assert.match(plan, line);
  }
  assert.deepEqual(snapshot(me.home), before);
});

test('--json gives the exit report as data', async () => {
  const result = await user().inside('curl -s https://other.test; touch .envrc', ['--json', '--quiet']);
  const { status, refusals, changes } = JSON.parse(result.stderr);
  assert.deepEqual(
    [status, refusals[0].fix, changes[0].path],
    [0, { option: 'allow', rule: 'other.test' }, '.envrc'],
  );
});

test('a hint is spelled the way sbx was started', async () => {
  const me = user();
  await me.host(`mkdir ~/bin; ln -s ${checkout}/packages/cli/bin/sbx.cjs ~/bin/sbx-run`);
  const hint = (env) =>
    me.host('sbx-run preset show crush', { env: { PATH: `${me.home}/bin:${lab.env.PATH}`, ...env } });
  assert.match(await hint({}), /To install it: sbx-run install crush/);
  assert.match(await hint({ npm_command: 'exec' }), /To install it: npx @sbx\/cli install crush/);
});

const COMPLETERS = {
  bash: (line) =>
    `COMP_WORDS=(${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); source ./script; _sbx; echo "\${COMPREPLY[@]}"`,
  zsh: (line) =>
    `compdef() { :; }; compadd() { shift; echo \${(M)@:#$words[-1]*}; }; words=(${line}); CURRENT=$#words; source ./script; _sbx`,
  fish: (line) => `source ./script; complete -C '${line}' | xargs`,
};

for (const [shell, complete] of Object.entries(COMPLETERS)) {
  test(`completion works in ${shell}`, needs(shell), async () => {
    const me = user();
    write(me.project, { script: assertRan(await me.sbx(['completion', shell])) });
    const answers = {
      'sbx doc': 'doctor',
      'sbx run cru': 'crush',
      'sbx run pi --provider oll': 'ollama',
      'sbx state res': 'reset',
      'sbx log --fol': '--follow',
    };
    for (const [line, word] of Object.entries(answers)) {
      const result = await lab.run([shell, '-c', complete(line)], {
        cwd: me.project,
        env: { HOME: me.home, PATH: `${join(checkout, 'node_modules/.bin')}:${lab.env.PATH}` },
      });
      assert.equal(assertRan(result).trim(), word);
    }
  });
}

test('the help of run leads with ten common options, and lists each option once', async () => {
  const help = assertRan(await user().sbx(['run', '--help']));
  const flagsIn = (text) => text.match(/(?<=^ {2})--[\w-]+/gm);
  const first = help.split('\n\n').find((part) => flagsIn(part));
  assert.match(first, /^Common options:\n {2}--yolo /);
  assert.equal(flagsIn(first).length, 10);
  assert.deepEqual(flagsIn(help), [...new Set(flagsIn(help))]);
});
