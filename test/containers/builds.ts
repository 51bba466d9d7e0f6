import assert from 'node:assert/strict';
import { it } from 'node:test';
import { assertRan, read } from '../support/machine.js';
import { newUser, TIME_LIMIT } from './users.js';

/** What a build needs, on every back end. */
export function buildsSuite(place) {
  it('shows a cache without changing it, and the revealed variables only', TIME_LIMIT, async () => {
    const user = newUser(place().bed, place().flags, { '.env': 'VITE_TITLE=Shop\nSECRET=canary\n' });
    await user.host('mkdir -p ~/.cargo/registry; echo crate > ~/.cargo/registry/item');
    const script = 'cat .env ~/.cargo/registry/item && echo changed > ~/.cargo/registry/item';
    const result = await user.inside(script, ['--cache', 'cargo', '--reveal-var', 'VITE_*']);
    assert.equal(assertRan(result), 'VITE_TITLE=Shop\ncrate\n');
    assert.equal(read(user.home, '.cargo/registry/item'), 'crate\n');
  });
}
