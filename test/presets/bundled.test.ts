import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import { claimsOf, TITLES } from '../../packages/testkit/src/conformance/claims.ts';
import { openMachine } from '../support/machine.ts';
import { needsAgent, pathWith, presets } from './agents.ts';

const { lab, user } = await openMachine();
const SLOW = { timeout: 480_000 };

describe('a bundled preset', { concurrency: 2 }, () => {
  for (const preset of presets) {
    test(`${preset.name} conforms with the real agent`, needsAgent(preset), async () => {
      const me = user({}, { PATH: pathWith(preset, lab) });
      const { status, stdout, stderr } = await me.sbx(['preset', 'test', preset.name], SLOW);
      assert.equal(status, 0, stdout + stderr);
      // The README's table is made from these claims.
      for (const claim of claimsOf(preset)) assert.ok(stdout.includes(`\nok    ${TITLES[claim]}\n`), stdout);
      if (preset.name === 'crush') assert.match(stdout, /the proxy added the key/);
    });
  }
});
