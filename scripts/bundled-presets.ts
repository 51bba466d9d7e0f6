import { existsSync, readdirSync } from 'node:fs';
import { checkedPreset, draftOf, openPresetFile } from '#core/preset/read.js';
import type { Preset } from '#core/preset/schema.js';

export interface BundledPreset {
  /** From the top of the repository. */
  folder: string;
  preset: Preset;
}

/** The presets of this repository, by folder. One that extends another comes whole, so its package stands alone. */
export function readBundledPresets(): BundledPreset[] {
  const root = `${import.meta.dirname}/../presets`;
  const read = (name: string): Preset => {
    const file = openPresetFile(`${root}/${name}/preset.yaml`);
    const parent = file.data.extends;
    return checkedPreset(draftOf(file, new Map(typeof parent === 'string' ? [[parent, read(parent)]] : [])));
  };
  return readdirSync(root)
    .filter((name) => existsSync(`${root}/${name}/package.json`))
    .map((name) => ({ folder: `presets/${name}`, preset: read(name) }));
}
