import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { test } from 'node:test';
import { askRun, CONTROL_VERSION, serveControl } from '../src/state/control-socket.js';

test('a run answers its own version and the unnumbered one, and refuses a newer one', async (t) => {
  const folder = mkdtempSync(join(tmpdir(), 'sbx-control-'));
  t.after(serveControl(folder, async (request) => request));
  t.after(() => rmSync(folder, { recursive: true }));
  const send = (message) =>
    json(connect({ path: join(folder, 'control'), allowHalfOpen: true }).end(JSON.stringify(message)));

  assert.deepEqual(await askRun(folder, { ask: 'state' }), { ask: 'state' });
  assert.deepEqual(await send({ ask: 'state' }), { version: CONTROL_VERSION, result: { ask: 'state' } });
  assert.match((await send({ version: CONTROL_VERSION + 1, ask: 'state' })).error, /started by an older sbx/);
});
