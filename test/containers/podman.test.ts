import assert from 'node:assert/strict';
import { it } from 'node:test';
import { engineSuite } from './engines.js';
import { describeBackend } from './suites.js';
import { newUser, TIME_LIMIT } from './users.js';

describeBackend('podman', (place) => {
  engineSuite(place);

  it('refuses a limit that it would ignore', TIME_LIMIT, async () => {
    // The bed delegates no cgroup to its user.
    const { status, stderr } = await newUser(place().bed, place().flags).inside('true', ['--memory', '1G']);
    assert.equal(status, 125);
    assert.match(stderr, /podman cannot enforce --memory here/);
  });
});
