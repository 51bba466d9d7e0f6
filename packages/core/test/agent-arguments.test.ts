import assert from 'node:assert/strict';
import { test } from 'node:test';
import { agentArguments, isHeadless } from '../src/plan/agent-arguments.js';
import { startsAcp } from '../src/preset/modes.js';

const presetWith = (headless) => ({ arguments: { headless, valueOptions: ['-m'], bare: ['--help'] } });

for (const [headless, given, expected] of [
  [['{prompt}'], ['fix it'], true],
  [['{prompt}'], ['-m', 'large', 'fix it'], true],
  [['{prompt}'], ['--model=large', 'fix it'], true],
  [['{prompt}'], ['--help'], true],
  [['{prompt}'], [], false],
  [['{prompt}'], ['--verbose'], false],
  [['{prompt}'], ['-m', 'large'], false],
  [['--print', '{prompt}'], ['--print=fix it'], true],
  [['--print', '{prompt}'], ['fix it'], false],
  [undefined, ['fix it'], false],
]) {
  test(`with headless ${JSON.stringify(headless)}, ${JSON.stringify(given)} is ${expected ? '' : 'not '}headless`, () => {
    assert.equal(isHeadless(presetWith(headless), given), expected);
  });
}

test('an ACP mode of several words is recognised whole, and added once', () => {
  const preset = { arguments: { acp: ['agent stdio'] } };
  const policy = { acp: true, providerArguments: [] };
  assert.ok(startsAcp(preset, ['--debug', 'agent', 'stdio']));
  assert.ok(!startsAcp(preset, ['agent', 'serve']));
  assert.deepEqual(agentArguments(preset, policy, [], {}), ['agent', 'stdio']);
  assert.deepEqual(agentArguments(preset, policy, ['agent', 'stdio'], {}), ['agent', 'stdio']);
});
