import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { test } from 'node:test';
import { warnOfForeignDependencies } from '../src/backends/container/foreign-dependencies.ts';

const wheel = (site, tag) => ({
  [`${site}/site-packages/a-1.dist-info/WHEEL`]: `Wheel-Version: 1.0\r\nTag: ${tag}\r\n`,
});
const CASES = [
  [wheel('.venv/lib/python3.12', 'cp312-cp312-macosx_11_0_arm64'), '".venv" was installed for macOS'],
  [wheel('venv/Lib', 'cp312-cp312-win_amd64'), '"venv" was installed for Windows'],
  [wheel('.venv/lib/python3.12', 'cp312-cp312-manylinux_2_17_x86_64')],
  [wheel('.venv/lib/python3.12', 'py3-none-any')],
  [{ '.venv/pyvenv.cfg': 'home = /opt/homebrew/opt/python@3.12/bin\n' }, '".venv" was installed for macOS'],
  [{ 'venv/pyvenv.cfg': 'home = C:\\Python312\r\n' }, '"venv" was installed for Windows'],
  [{ '.venv/pyvenv.cfg': 'home = /usr/bin\n' }],
  [{ 'node_modules/.pnpm/@esbuild+darwin-arm64@0.25.0/a': '' }, '"node_modules" was installed for macOS'],
  [{ 'node_modules/@esbuild/darwin-arm64/a': '', 'node_modules/@esbuild/linux-arm64/a': '' }],
];

test('dependencies for another system are named, and those for Linux or any system are not', (t) => {
  for (const [files, ...expected] of CASES) {
    const project = mkdtempSync(join(tmpdir(), 'sbx-foreign-'));
    t.after(() => rmSync(project, { recursive: true }));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(project, path)), { recursive: true });
      writeFileSync(join(project, path), text);
    }
    const said = warnOfForeignDependencies(project, 'sbx').map((warning) => warning.split(',')[0]);
    assert.deepEqual(said, expected, JSON.stringify(files));
  }
});
