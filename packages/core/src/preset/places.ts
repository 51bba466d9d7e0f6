import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { listFolder, lstat, stat } from '../host/files.js';
import { packageFolder } from '../host/installation.js';
import { expandPath } from '../host/paths.js';
import { passesThrough, searchPath } from '../host/programs.js';
import type { Host } from '../model/host.js';
import { ancestors } from '../model/paths.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { checkoutPresets } from './bundled.js';

/** A preset that has been found and not yet read. */
export interface PresetSource {
  file: string;
  origin: string;
  /** The name that its file or package suggests, for when it cannot be read. */
  stem: string;
  /** It is part of sbx itself, and as far from a sandbox's reach as sbx's code is. */
  isOwn?: boolean;
}

const DATA_FILE = /\.(ya?ml|json)$/;
const PACKAGE_PREFIX = 'sbx-preset-';

export const presetFileIn = (folder: string): string | undefined =>
  ['yaml', 'yml', 'json'].map((ending) => join(folder, `preset.${ending}`)).find((file) => lstat(file));

/** The file that a word names, if it is the path of a preset or of a preset's folder. */
export function presetFileAt(word: string, host: Host): string | undefined {
  const path = expandPath(word, host.cwd, host.home);
  if (DATA_FILE.test(word)) return path;
  return word.includes('/') || word.startsWith('.') ? presetFileIn(path) : undefined;
}

/** Every preset but the built ones, the user's own first. This only lists folders, since each start pays for it. */
export function presetSources(host: Host): PresetSource[] {
  const own = join(host.folders.config, 'presets');
  const files = listFolder(own)
    .filter((name) => DATA_FILE.test(name) && !name.startsWith('.'))
    .map((name) => ({ file: join(own, name), origin: join(own, name), stem: name.replace(DATA_FILE, '') }));
  return [...notYetBuilt(), ...files, ...packageStores(host).flatMap(packagesIn)];
}

function notYetBuilt(): PresetSource[] {
  const parent = checkoutPresets();
  if (!parent) return [];
  return listFolder(parent).flatMap((stem) => {
    const file = !existsSync(`${parent}/${stem}/dist/preset.json`) && presetFileIn(join(parent, stem));
    return file ? [{ file, origin: `@sbx/${stem}`, stem, isOwn: true }] : [];
  });
}

/** The config folder's, those that hold sbx, and npm's global ones. Never one found from the current folder. */
function packageStores({ environment, folders }: Host): string[] {
  const prefix = environment.npm_config_prefix ?? environment.NPM_CONFIG_PREFIX;
  const bins = [...searchPath(environment), dirname(process.execPath)].filter((bin) => bin.endsWith('/bin'));
  const prefixes = [...(prefix?.startsWith('/') ? [prefix] : []), ...bins.map((bin) => dirname(bin))];
  const stores = [
    join(folders.config, 'node_modules'),
    ...ancestors(packageFolder()).filter((folder) => basename(folder) === 'node_modules'),
    ...prefixes.map((folder) => join(folder, 'lib/node_modules')),
  ];
  return [...new Set(stores)];
}

function packagesIn(store: string): PresetSource[] {
  return listFolder(store)
    .flatMap((name) =>
      name.startsWith('@') ? listFolder(join(store, name)).map((inner) => `${name}/${inner}`) : name,
    )
    .filter((name) => basename(name).startsWith(PACKAGE_PREFIX))
    .map((name) => ({
      file: presetFileIn(join(store, name)) ?? join(store, name, 'preset.yaml'),
      origin: name,
      stem: basename(name).slice(PACKAGE_PREFIX.length),
    }));
}

/** A preset decides what a sandbox may do, so no sandbox may decide what a preset says. */
export function refuseWritablePreset(files: string[], writable: string[], host: Host): void {
  const file = files.find((each) => lstat(each) && writable.length > 0 && passesThrough(each, writable));
  if (!file) return;
  if (!stat(file)) throw new SbxError('bad-config', `${quoted(file)} is a link to nothing. Remove it.`);
  throw new SbxError(
    'bad-config',
    `${quoted(file)} is in the project or another folder that the sandbox can write, so it cannot be a preset. ` +
      `Read it, then copy it to ${join(host.folders.config, 'presets')}.`,
  );
}
