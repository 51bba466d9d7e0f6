// What a release stored must open in every later one. These records are written out, so that a change shows.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { test } from 'node:test';
import { assertRan, openMachine, write } from '../support/machine.js';

const { user } = await openMachine();
const sha256 = (text) => createHash('sha256').update(text).digest('hex');
const record = (fields) => JSON.stringify({ version: 1, ...fields });
const stateOf = (me) => join(me.home, '.local/state/sbx');

test('version 1 of a trust record, a home, a login and a log opens', async () => {
  const config = 'version: 1\nallow: [docs.test]\n';
  const me = user({ '.sbxrc': config });
  const file = join(me.project, '.sbxrc');
  const home = `homes/claude-code/project-${sha256(me.project).slice(0, 16)}`;
  const time = '2026-01-01T00:00:00.000Z';
  write(stateOf(me), {
    [`trust/${sha256(file)}.json`]: record({ file, digest: sha256(JSON.stringify([config])) }),
    [`${home}/home.json`]: record({
      agent: 'claude-code',
      project: me.project,
      lastUsed: time,
      copied: {},
      written: {},
    }),
    [`${home}/home/history`]: 'kept',
    'logins/claude-code/anthropic.json': record({ fields: { claudeAiOauth: { accessToken: 'token' } } }),
    'logs/20260101-000000-000abcd.json': record({
      id: '20260101-000000-000abcd',
      project: me.project,
      name: 'sh',
      started: time,
      pid: 2,
    }),
    'logs/20260101-000000-000abcd.jsonl': `${JSON.stringify({ v: 1, time, action: 'deny', protocol: 'tcp', host: 'old.test', port: 443, reason: 'not-listed', rule: null })}\n`,
  });
  assert.match(assertRan(await me.sbx(['log'])), /old\.test:443 +refused +1/);
  const result = await me.sbx(['shell', 'claude', '--', '-c', 'cat ~/history ~/.claude/.credentials.json']);
  assert.match(assertRan(result), /^kept[^]*"accessToken": "sbxLoginaccess/);
  assert.match(result.stderr, /reaches .*docs\.test/);
});

test('a record from a newer sbx is refused and left as it is', async () => {
  const me = user();
  write(stateOf(me), { 'logins/claude-code/anthropic.json': '{"version":2}' });
  const result = await me.sbx(['shell', 'claude', '--', '-c', 'true']);
  assertRan(result, 125);
  assert.match(result.stderr, /written by a newer sbx/);
  assert.equal(await me.host('cat ~/.local/state/sbx/logins/*/*'), '{"version":2}');
});
