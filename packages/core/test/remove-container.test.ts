// Docker cannot be made to remove a container slowly, so a script gives its answers here.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

const REMOVER = readFileSync(
  new URL('../src/backends/container/remove-container.sh', import.meta.url),
  'utf8',
);

/** Runs the remover on an engine that gives these statuses in turn, and returns the subcommands that it was given. */
function removeWith(t, statuses) {
  const cwd = mkdtempSync(join(tmpdir(), 'sbx-remover-'));
  t.after(() => rmSync(cwd, { recursive: true }));
  const engine = `#!/bin/sh\necho "$1" | tee -a calls; set -- ${statuses.join(' ')}; shift $(($(wc -l <calls) - 1)); exit "$1"`;
  writeFileSync(join(cwd, 'engine'), engine, { mode: 0o755 });
  return execFileSync('/bin/sh', ['-c', REMOVER, './engine', 'name'], { cwd, input: '', encoding: 'utf8' });
}

test('the remover waits for a removal that is in progress', (t) => {
  assert.equal(removeWith(t, [0]), 'rm\n');
  assert.equal(removeWith(t, [1, 0, 1, 0, 0]), 'rm\ncontainer\nrm\ncontainer\nrm\n');
});

test('the remover ends when the container or the engine is gone', (t) => {
  assert.equal(removeWith(t, [1, 1]), 'rm\ncontainer\n');
});
