import { basename, dirname, join } from 'node:path';
import { SbxError } from '../errors.js';
import { listFolder, readJson } from '../host/files.js';
import type { Host } from '../host/host.js';
import { packageFolder } from '../host/installation.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import type { Preset } from './schema.js';

export interface CatalogEntry {
  preset: Preset;
  origin: string;
  file: string;
}

/** The presets installed with this copy of sbx. The build has checked them and turned them into JSON. */
export function bundledPresets(): CatalogEntry[] {
  const parent = dirname(packageFolder());
  const siblings = basename(parent) === 'packages' ? join(parent, '../presets') : parent;
  const found = new Map<string, CatalogEntry>();
  for (const scope of [join(packageFolder(), 'node_modules/@sbx'), siblings]) {
    for (const name of listFolder(scope)) {
      const file = join(scope, name, 'dist/preset.json');
      const preset = readJson<Preset>(file);
      if (preset && !found.has(preset.name)) found.set(preset.name, { preset, origin: `@sbx/${name}`, file });
    }
  }
  return [...found.values()];
}

export async function findPreset(name: string, _host: Host): Promise<Preset> {
  const presets = bundledPresets().map((entry) => entry.preset);
  const namesOf = (preset: Preset): string[] => [preset.name, ...(preset.aliases ?? [])];
  const preset = presets.find((candidate) => namesOf(candidate).includes(name));
  if (preset) return preset;
  const advice = presets.length > 0 ? suggestion(name, presets.flatMap(namesOf)) : 'Install its package.';
  throw new SbxError(
    'bad-input',
    `no preset is named ${quoted(name)}. ${advice} A plain command goes after --.`,
  );
}

/** The presets whose host-run files a run protects, besides those that the build knows. */
export const presetsBeside = async (preset: Preset | undefined, _host: Host): Promise<Preset[]> =>
  preset ? [preset] : [];
