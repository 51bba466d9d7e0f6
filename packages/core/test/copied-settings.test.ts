import assert from 'node:assert/strict';
import { closeSync, readdirSync } from 'node:fs';
import { test } from 'node:test';
import { openCopiedSettings } from '../src/backends/bwrap/copied-settings.js';
import { spawnBubblewrap } from '../src/backends/bwrap/spawn.js';
import { findBubblewrap } from '../src/host/bubblewrap.js';

test('a start that is refused closes the files of /etc that it opened', () => {
  const setting = { kind: 'read-only', role: 'system', path: '/etc/passwd' };
  const opened = openCopiedSettings([setting]);
  assert.equal(opened.size, 1);
  closeSync(opened.get(setting));

  const tooMany = Array.from({ length: 3000 }, (_, index) => ({ kind: 'read-only', path: `/opt/${index}` }));
  const plan = { mounts: [setting, ...tooMany], pinned: [], policy: {}, runFolder: '/run/none' };
  const host = { user: { uid: 1, gid: 1 }, environment: {} };
  const bubblewrap = findBubblewrap(host, []);
  const before = readdirSync('/proc/self/fd');
  assert.throws(() => spawnBubblewrap({ plan, host }, bubblewrap, undefined), /more than bubblewrap takes/);
  assert.deepEqual(readdirSync('/proc/self/fd'), before);
});
