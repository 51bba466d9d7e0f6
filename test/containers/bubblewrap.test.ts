import assert from 'node:assert/strict';
import { join } from 'node:path';
import { it } from 'node:test';
import { assertRan } from '../support/machine.js';
import { needs, toolBin } from '../support/tools.js';
import { assertAgentWorks, describeBackend } from './suites.js';
import { newUser, TIME_LIMIT } from './users.js';

function agentTest(place) {
  it('runs a real agent that is installed in /usr', { ...TIME_LIMIT, ...needs('crush') }, async () => {
    const { bed, flags } = place();
    // The bed's /usr is an overlay of its own.
    assertRan(await bed.run(['install', join(toolBin('crush'), 'crush'), '/usr/local/bin'], { root: true }));
    await assertAgentWorks(bed, flags);
  });
}

describeBackend('bwrap', agentTest);

describeBackend('rootfs', (place) => {
  agentTest(place);

  it('is what doctor checks, when it is named', TIME_LIMIT, async () => {
    const user = newUser(place().bed, []);
    assert.match(assertRan(await user.sbx(['doctor', ...place().flags])), /^ok +secrets/m);
    assert.match(assertRan(await user.sbx(['doctor', '--rootfs', user.project]), 1), /^FAIL sandbox/m);
  });

  it("has the root's system and none of the host's", TIME_LIMIT, async () => {
    const user = newUser(place().bed, place().flags);
    await user.host('command -v bwrap; test ! -e /usr/share/sbx-test-root');
    const script =
      'cat /usr/share/sbx-test-root; command -v bwrap || ls /etc/shadow 2>/dev/null || echo neither';
    assert.equal(assertRan(await user.inside(script)), 'the test root\nneither\n');
  });
});
