import assert from 'node:assert/strict';
import { test } from 'node:test';
import { describeUsage } from '../src/model/usage.js';

test('the usage line has singulars, plurals and grouped digits', () => {
  assert.equal(
    describeUsage({ requests: 1, inputTokens: 1, outputTokens: 1 }),
    '1 model request, 1 token in, 1 out.',
  );
  assert.equal(
    describeUsage({ requests: 2, inputTokens: 1_234_567, outputTokens: 1000 }),
    '2 model requests, 1,234,567 tokens in, 1,000 out.',
  );
});
