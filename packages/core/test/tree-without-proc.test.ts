import assert from 'node:assert/strict';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

Object.defineProperty(process, 'platform', { value: 'darwin' });
const { removeConfined, withConfinedEntry } = await import('../src/host/confined.ts');
const { findEntry, walkTree } = await import('../src/host/tree.ts');
const { isAlive, processStatus } = await import('../src/host/processes.ts');

function makeTrees(t) {
  const top = fs.mkdtempSync(join(tmpdir(), 'sbx-walk-'));
  t.after(() => fs.rmSync(top, { recursive: true }));
  for (const folder of ['tree/a', 'outside']) {
    fs.mkdirSync(join(top, folder), { recursive: true });
    fs.writeFileSync(join(top, folder, 'file'), folder);
  }
  const swap = () => {
    fs.renameSync(join(top, 'tree/a'), join(top, 'tree/moved'));
    fs.symlinkSync('../outside', join(top, 'tree/a'));
  };
  return { top, tree: join(top, 'tree'), swap };
}

test('a held path stays with its folder when a link takes its name', (t) => {
  const { tree, swap } = makeTrees(t);
  const before = process.cwd();
  const read = (place) => {
    swap();
    return [place, join(tree, 'a/file')].map((path) => fs.readFileSync(path, 'utf8'));
  };
  assert.deepEqual(withConfinedEntry(tree, 'a/file', read), ['tree/a', 'outside']);
  assert.equal(process.cwd(), before);
});

test('a walk inside another gives the folder back, or leaves the outer one nothing to reach', (t) => {
  const { tree, swap } = makeTrees(t);
  const seen = [];
  walkTree(tree, 'a', (path, _, place) => {
    findEntry(tree, path);
    seen.push(fs.readFileSync(place, 'utf8'));
    swap();
    findEntry(tree, 'moved/file');
    assert.throws(() => fs.readFileSync(place), { code: 'ENOENT' });
  });
  assert.deepEqual(seen, ['tree/a']);
});

test('a removal takes a link and leaves its target', (t) => {
  const { top, tree, swap } = makeTrees(t);
  swap();
  fs.chmodSync(join(tree, 'moved'), 0o500);
  removeConfined(top, 'tree');
  assert.deepEqual(fs.readdirSync(top, { recursive: true }), ['outside', 'outside/file']);
});

test('a process is told from a later one with its pid', () => {
  const { parent, startTime } = processStatus('self');
  assert.equal(parent, process.ppid);
  assert.deepEqual(
    [startTime, 'earlier'].map((time) => isAlive(process.pid, time)),
    [true, false],
  );
});
