import { basename, dirname, join } from 'node:path';
import { listFolder } from '../host/files.js';
import { peekJson } from '../host/read-file.js';
import { packageFolder } from '../host/installation.js';
import { joinName, realPath } from '../host/paths.js';
import type { Preset } from './schema.js';

export interface CatalogEntry {
  preset: Preset;
  origin: string;
  file: string;
}

export const namesOf = (preset: Preset): string[] => [preset.name, ...(preset.aliases ?? [])];

/** The `presets` folder, when sbx runs from its repository. */
export function checkoutPresets(): string | undefined {
  const parent = dirname(packageFolder());
  return basename(parent) === 'packages' ? join(parent, '../presets') : undefined;
}

/** The presets installed with this copy of sbx. The build has checked them and turned them into JSON. */
export const bundledPresets = (): CatalogEntry[] => readPresetsIn(listPackages());

/** A package's name nearly always starts with its preset's name or alias, so few need to be read. */
export function findBundledPreset(name: string): Preset | undefined {
  const packages = listPackages();
  const findIn = (folders: string[]): Preset | undefined =>
    readPresetsIn(folders).find(({ preset }) => namesOf(preset).includes(name))?.preset;
  return findIn(packages.filter((folder) => basename(folder).startsWith(name))) ?? findIn(packages);
}

function listPackages(): string[] {
  const scopes = [join(packageFolder(), 'node_modules/@sbx'), checkoutPresets() ?? dirname(packageFolder())];
  const folders = scopes.flatMap((scope) => listFolder(scope).map((name) => joinName(scope, name)));
  return [...folders, ...startingPackage()];
}

function readPresetsIn(folders: string[]): CatalogEntry[] {
  const found = new Map<string, CatalogEntry>();
  for (const folder of folders) {
    const file = join(folder, 'dist/preset.json');
    const preset = peekJson<Preset>(file);
    if (preset && !found.has(preset.name)) {
      found.set(preset.name, { preset, origin: `@sbx/${basename(folder)}`, file });
    }
  }
  return [...found.values()];
}

/** The preset package whose bin was started. A global install, or pnpm, does not put it beside the launcher. */
function startingPackage(): string[] {
  const bin = realPath(process.argv[1] ?? '/');
  return /\/node_modules\/@sbx\/[^/]+\/bin\.cjs$/.test(bin) ? [dirname(bin)] : [];
}
