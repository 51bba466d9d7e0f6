import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';

const toolsFolder = resolve(process.env.SBX_TEST_TOOLS || `/var/tmp/sbx-test-tools-${process.getuid?.()}`);

const installer = readFileSync(new URL('../../scripts/install-test-tools', import.meta.url), 'utf8');
const pinnedTools = new Set(installer.match(/^table='([^']*)'/m)?.[1]?.match(/^\S+/gm));

/** Where `scripts/install-test-tools` puts the tool of that name. */
export function toolPrefix(name: string): string {
  return join(toolsFolder, name);
}

export function toolBin(name: string): string {
  return join(toolPrefix(name), 'bin');
}

/** Options for node:test that skip a test whose tools or system commands are missing. CI may not skip. */
export function needs(...names: string[]): { skip?: string } {
  const missing = names.filter((name) => !isPresent(name)).join(', ');
  if (!missing) return {};
  if (process.env.CI === 'true') {
    throw new Error(`missing ${missing}. Run scripts/install-test-tools, or install the system package.`);
  }
  return { skip: `missing ${missing}` };
}

function isPresent(name: string): boolean {
  // A developer's own copy is never a stand-in for the pinned one.
  if (pinnedTools.has(name)) return existsSync(join(toolPrefix(name), '.installed'));
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', '/sbin'];
  return folders.some((folder) => existsSync(join(folder, name)));
}
