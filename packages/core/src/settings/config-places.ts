import { join } from 'node:path';
import { attempt, listFolder, lstat, readBytes } from '../host/files.js';
import type { Host } from '../host/host.js';
import { ancestors, isWithin } from '../host/paths.js';
import { decodeText } from './text-file.js';

const DATA_ENDINGS = ['json', 'yaml', 'yml'];
const CODE_ENDINGS = ['js', 'cjs', 'mjs', 'ts'];
const named = (endings: string[]): string[] =>
  endings.flatMap((end) => [`.sbxrc.${end}`, `sbx.config.${end}`]);

export const PROJECT_CONFIG_NAMES = ['.sbxrc', ...named(DATA_ENDINGS)];

const existing = (folder: string, names: string[]): string[] =>
  names.map((name) => join(folder, name)).filter((path) => lstat(path));

export const userConfigFiles = ({ folders }: Host): string[] =>
  listFolder(folders.config)
    .filter((name) => /^config\.(json|ya?ml)$/i.test(name))
    .map((name) => join(folders.config, name));

/**
 * Every config file from the project's root down to the current folder. All of them count: if the nearest
 * one won, a sandbox could lift a restriction by writing a nearer file.
 */
export function projectConfigFiles(project: string, cwd: string): { data: string[]; code: string[] } {
  const below = [cwd, ...ancestors(cwd)].filter((folder) => folder !== project && isWithin(folder, project));
  const folders = [project, ...below.reverse()];
  return {
    data: folders.flatMap((folder) => [
      ...existing(folder, ['package.json']).filter(hasSbxKey),
      ...existing(folder, PROJECT_CONFIG_NAMES),
    ]),
    code: folders.flatMap((folder) => existing(folder, named(CODE_ENDINGS))),
  };
}

function hasSbxKey(manifest: string): boolean {
  const text = decodeText(readBytes(manifest) ?? Buffer.alloc(0));
  // A broken manifest that seems to have the key is reported, so that no restriction is dropped silently.
  return attempt(() => Object.hasOwn(JSON.parse(text) as object, 'sbx')) ?? /"sbx"\s*:\s*\{/.test(text);
}
