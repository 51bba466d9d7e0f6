import { join } from 'node:path';
import { firstBytes } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import { findPrograms, searchPath } from '../../host/programs.js';
import type { Host } from '../../model/host.js';
import { isNativeProgram } from './npm-layout.js';

export const isBunScript = (path: string): boolean => /^#![^\n]*[/ ]bun(\s|$)/.test(firstBytes(path));

/** The first Bun beside the agent, on PATH, or where its installer puts it. A shim or a stub does not count. */
export function findBun(beside: string, host: Host, writable: string[]): string | undefined {
  const installed = join(host.environment.BUN_INSTALL ?? join(host.home, '.bun'), 'bin');
  return findPrograms('bun', [beside, ...searchPath(host.environment), installed], writable)
    .map(realPath)
    .find((path) => /\/bun[^/]*$/.test(path) && isNativeProgram(path));
}
