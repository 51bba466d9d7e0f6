import assert from 'node:assert/strict';
import { existsSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';
import { removeTree } from '#core/host/files.js';
import { withConfinedPath, findEntry, walkTree } from '#core/host/tree.js';

test('a tree deeper than the stack and the longest path is walked, read and removed', () => {
  const depth = 5000;
  const root = mkdtempSync(join(tmpdir(), 'sbx-deep-'));
  const leaf = `${'d/'.repeat(depth)}leaf`;
  withConfinedPath(
    root,
    leaf,
    (place) => writeFileSync(place, 'abc'),
    (place) => mkdirSync(place),
  );
  symlinkSync('d', join(root, 'link'));
  let visited = 0;
  walkTree(root, '', () => {
    visited++;
  });
  assert.equal(visited, depth + 2);
  assert.equal(findEntry(root, leaf)?.stats.size, 3);
  assert.equal(findEntry(root, 'link/d'), undefined);
  removeTree(root);
  assert.ok(!existsSync(root));
});
