import assert from 'node:assert/strict';
import { after, before, describe } from 'node:test';
import { finalReply, serveProvider } from '@sbx/testkit';
import { createContainerBed, needsBed } from '../support/container-bed.js';
import { makeLikeMac } from '../support/mac-user.js';
import { assertRan, read } from '../support/machine.js';
import { boundarySuite } from './boundary.js';
import { buildsSuite } from './builds.js';
import { lifetimeSuite } from './lifetime.js';
import { portsSuite } from './ports.js';
import { backendFlags, newUser } from './users.js';

/** Runs the shared suites on one back end, and then `more`, in a bed of its own, which is like a Mac if `mac` says how. */
export function describeBackend(name, more, mac?) {
  describe(mac?.title ?? name, needsBed(), () => {
    const engine = ['docker', 'podman'].find((each) => each === name);
    let bed, flags;
    before(
      async () => {
        bed = await createContainerBed({ engines: engine ? [engine] : [] });
        if (mac) await makeLikeMac(bed, mac);
        flags = backendFlags(bed, name);
      },
      { timeout: 300_000 },
    );
    after(() => bed?.close());
    const place = () => ({ bed, flags, engine, mac });
    boundarySuite(place);
    lifetimeSuite(place);
    buildsSuite(place);
    portsSuite(place);
    more(place);
  });
}

/** Has Crush carry out a task that tries the boundary. Returns what sbx said. */
export async function assertAgentWorks(bed, flags, variables = {}) {
  const key = 'sk-ant-api03-real-key-for-the-mock';
  const command =
    'echo done >result.txt; echo "secret=[$(cat .env)]"; env; sh -c "curl -sS https://elsewhere.test"';
  const provider = await serveProvider(bed, { hosts: ['api.anthropic.com'], command });
  const earlier = bed.requests.length;
  const user = newUser(bed, flags, { '.env': 'canary' }, { ANTHROPIC_API_KEY: key, ...variables });
  const result = await user.sbx(['run', 'crush', ...flags, '--', 'run', 'do it']);
  assert.ok(assertRan(result).includes(finalReply));
  assert.equal(read(user.project, 'result.txt'), 'done\n');
  const seen = provider.toolResults.join('\n');
  assert.match(seen, /secret=\[\]/);
  assert.ok(!seen.includes(key));
  assert.match(result.stderr, /refused elsewhere\.test/);
  assert.ok(bed.requests.slice(earlier).some(({ headers }) => headers['x-api-key'] === key));
  return result.stderr;
}
