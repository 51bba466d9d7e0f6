import { join } from 'node:path';
import { lstat } from '../host/files.js';
import { listFolderIfExists, tryReadFile } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { ancestors, isWithin } from '../model/paths.js';

const DATA_ENDINGS = ['json', 'yaml', 'yml'];
const CODE_ENDINGS = ['js', 'cjs', 'mjs', 'ts'];
const named = (endings: string[]): string[] =>
  endings.flatMap((end) => [`.sbxrc.${end}`, `sbx.config.${end}`]);

export const PROJECT_CONFIG_NAMES = ['.sbxrc', ...named(DATA_ENDINGS)];

/** The names in a folder that may hold a config. Where there are none, a start loads no parser. */
export interface SearchPlaces {
  folder: string;
  names: string[];
}

export const filesOf = (places: SearchPlaces[]): string[] =>
  places.flatMap(({ folder, names }) => names.map((name) => join(folder, name)));

const existing = (folder: string, names: string[]): string[] =>
  names.filter((name) => lstat(join(folder, name)));

export const userConfigPlaces = ({ folders: { config: folder } }: Host): SearchPlaces[] => [
  { folder, names: listFolderIfExists(folder).filter((name) => /^config\.(json|ya?ml)$/i.test(name)) },
];

/**
 * Every folder from the project's root down to the current one. All of them count: if the nearest file won,
 * a sandbox could lift a restriction by writing a nearer one.
 */
export function projectConfigPlaces(project: string, cwd: string): SearchPlaces[] {
  const below = [cwd, ...ancestors(cwd)].filter((folder) => folder !== project && isWithin(folder, project));
  return [project, ...below.reverse()].map((folder) => ({
    folder,
    names: [
      ...(mayHaveSbxKey(join(folder, 'package.json')) ? ['package.json'] : []),
      ...existing(folder, PROJECT_CONFIG_NAMES),
    ],
  }));
}

/** Files such as `sbx.config.js`, which sbx never loads. */
export const findCodeConfigs = (places: SearchPlaces[]): string[] =>
  filesOf(places.map(({ folder }) => ({ folder, names: existing(folder, named(CODE_ENDINGS)) })));

/** Rules out most manifests without decoding them. Zero bytes allow for UTF-16, and `\u007` for an escaped letter. */
function mayHaveSbxKey(manifest: string): boolean {
  const found = tryReadFile(manifest);
  // One that cannot be checked is loaded, and so reported: it may hold restrictions.
  if (found.kind !== 'read') return found.kind === 'too-large' || found.kind === 'unreadable';
  return ['"sbx"', '\0', '\\u006', '\\u007'].some((sign) => found.bytes.includes(sign));
}
