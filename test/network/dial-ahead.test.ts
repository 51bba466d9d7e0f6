import assert from 'node:assert/strict';
import { test } from 'node:test';
import { KEY } from '../support/agents.js';
import { PRESET } from '../support/batch.js';
import { assertRan, openMachine, write } from '../support/machine.js';

const { lab, user } = await openMachine();
const CHAT = 'curl -s -X POST https://api.openai.com/v1/chat/completions';
await lab.serve('api.openai.com');

function scriptedUser(files, env = {}) {
  const me = user(files, { OPENAI_API_KEY: KEY, ...env });
  const preset = PRESET.replace('[openai]', '[openai, groq]').replace(
    'headless:',
    'bare: [setup], headless:',
  );
  write(me.home, { '.config/sbx/presets/scripted.yaml': preset });
  return me;
}

test('with a task, the provider is dialled before the agent asks, which is logged, and an unanswered handshake is no failure', async () => {
  const me = scriptedUser();
  let count = 0;
  await lab.listen('api.groq.com', 443, () => ++count === 2 && write(me.project, { dialled: '' }));
  const result = await me.sbx(['run', 'scripted', '--', '-c', 'until [ -e dialled ]; do sleep 0.05; done'], {
    env: { OPENAI_API_KEY: undefined, GROQ_API_KEY: KEY },
  });
  assertRan(result);
  assert.equal(count, 2);
  assert.doesNotMatch(result.stderr, /refused|failed/);
  const { action, host, detail } = JSON.parse(assertRan(await me.sbx(['log', '--json'])));
  assert.deepEqual([action, host, detail], ['allow', 'api.groq.com', 'dialled ahead']);
});

for (const [what, args, env] of [
  ['a run without a task', ['script']],
  ["a command of the agent's that needs no model", ['setup', '-c']],
  ['a task with two providers', ['-c', '. ./script'], { GROQ_API_KEY: KEY }],
]) {
  test(`${what} reaches the provider only when the agent does`, async () => {
    const idle = 'sleep 1; [ -e call ] || exit 0\n';
    const me = scriptedUser({ script: idle + CHAT, setup: idle + CHAT }, env);
    lab.lookups.length = 0;
    assertRan(await me.sbx(['run', 'scripted', '--', ...args]));
    assert.deepEqual(lab.lookups, []);
    write(me.project, { call: '' });
    assert.equal(assertRan(await me.sbx(['run', 'scripted', '--', ...args])), 'hello from api.openai.com');
    assert.ok(lab.lookups.includes('api.openai.com'));
  });
}
