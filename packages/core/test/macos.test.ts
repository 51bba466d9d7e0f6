import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';
import { whyTooBroad } from '../src/host/project-root.ts';
import { pathOnHost, routesOnHost } from '../src/preset/macos-paths.ts';

const preset = JSON.parse(
  readFileSync(new URL('../../../presets/claude-code/dist/preset.json', import.meta.url)),
);

test('managed settings are read from /Library on macOS, and from /etc elsewhere', () => {
  const managedFile = () => routesOnHost(preset).files.flat().at(-1);
  assert.equal(managedFile(), '/etc/claude-code/managed-settings.json');
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  assert.equal(managedFile(), '/Library/Application Support/ClaudeCode/managed-settings.json');
  assert.equal(pathOnHost(preset, '/etc/claude-code-other'), '/etc/claude-code-other');
});

test("macOS's system folders cannot be the project", () => {
  const host = { home: '/Users/me', folders: {} };
  for (const path of ['/private/etc', '/Library', '/opt/homebrew', '/System/Volumes/Data/Users/me']) {
    assert.equal(whyTooBroad(path, host), 'is a system folder', path);
  }
  for (const path of ['/Users/me/shop', '/Volumes/Code/shop']) {
    assert.equal(whyTooBroad(path, host), undefined);
  }
});
