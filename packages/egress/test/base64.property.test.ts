import assert from 'node:assert/strict';
import { test } from 'node:test';
import fc from 'fast-check';
import { Mask } from '../src/secrets/mask.js';
import { listSpellings } from '../src/secrets/spellings.js';

test('a key is masked in Base64 of either alphabet, whatever surrounds it and wherever the reply is cut', () => {
  const keys = fc.stringMatching(/^[!-~]{16,60}$/);
  const alphabets = fc.constantFrom('base64' as const, 'base64url' as const);
  const property = fc.property(
    keys,
    fc.string(),
    fc.string(),
    alphabets,
    fc.nat(),
    (key, before, after, alphabet, cut) => {
      const reply = Buffer.from(Buffer.from(before + key + after).toString(alphabet));
      const mask = new Mask(listSpellings(key));
      const at = cut % reply.length;
      const masked = Buffer.concat([
        mask.push(reply.subarray(0, at)),
        mask.push(reply.subarray(at)),
        mask.flush(),
      ]);
      assert.equal(masked.length, reply.length);
      // Each character holds six bits. Only the one at each end, shared with a neighbour, may be left.
      const start = Math.ceil((before.length * 8) / 6);
      const end = Math.floor(((before.length + key.length) * 8) / 6);
      assert.equal(masked.toString().slice(start, end), '*'.repeat(end - start));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 500 });
});
