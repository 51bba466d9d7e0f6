import assert from 'node:assert/strict';
import { test } from 'node:test';
import { isHeadless } from '../src/plan/agent-arguments.js';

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
