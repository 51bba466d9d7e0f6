import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';
import { essentials } from './essentials.js';
import { bootGuest } from './guest.js';

describe('Debian on arm64', () => {
  let guest;
  before(async () => (guest = await bootGuest('arm64')));
  after(() => guest?.close());

  it('is arm64', async () => assert.equal(await guest.must('uname -m'), 'aarch64\n'));
  essentials(() => guest);
});
