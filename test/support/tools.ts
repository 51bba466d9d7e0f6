import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const toolsFolder = resolve(process.env.SBX_TEST_TOOLS || `/var/tmp/sbx-test-tools-${process.getuid?.()}`);

// A developer's own agent or Node is never a stand-in for the pinned one.
const pinnedOnly = new Set(['node', 'crush', 'claude', 'copilot', 'pi', 'codex', 'gemini', 'opencode']);

/** Where `scripts/install-test-tools` puts the tool of that name. */
export function toolPrefix(name: string): string {
  return join(toolsFolder, name);
}

export function toolBin(name: string): string {
  return join(toolPrefix(name), 'bin');
}

/** Options for node:test that skip a test whose tools or system commands are missing. CI may not skip. */
export function needs(...names: string[]): { skip?: string } {
  const missing = names.filter((name) => !isInstalledTool(name) && !isSystemCommand(name)).join(', ');
  if (!missing) return {};
  if (process.env.CI === 'true') {
    throw new Error(`missing ${missing}. Run scripts/install-test-tools, or install the system package.`);
  }
  return { skip: `missing ${missing}` };
}

function isInstalledTool(name: string): boolean {
  return existsSync(join(toolPrefix(name), '.installed'));
}

function isSystemCommand(name: string): boolean {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return !pinnedOnly.has(name) && folders.some((folder) => existsSync(join(folder, name)));
}
