import { realPath } from '../host/paths.js';
import { writableHere } from '../host/project-root.js';
import type { Host } from '../model/host.js';
import { messageOf, SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { namesOf, type CatalogEntry } from './bundled.js';
import { refuseWritablePreset, type PresetSource } from './places.js';
import type { VendorProvider } from './provider-schema.js';
import { checkedPreset, draftOf, openPresetFile, type PresetFile } from './read.js';
import type { Preset } from './schema.js';

export interface Catalog {
  entries: CatalogEntry[];
  broken: (PresetSource & { problem: string })[];
}

/** Adds other people's presets to the bundled ones. Each stands or falls alone, and none takes a name in use. */
export function withThirdParty(bundled: CatalogEntry[], sources: PresetSource[], host: Host): Catalog {
  const catalog: Catalog = { entries: [...bundled], broken: [] };
  const writable = writableHere(host);
  const waiting: [PresetSource, PresetFile][] = [];
  const alone = (source: PresetSource, step: () => unknown): void => {
    try {
      step();
    } catch (error) {
      catalog.broken.push({ ...source, problem: messageOf(error) });
    }
  };
  const seen = new Set<string>();
  for (const source of sources) {
    alone(source, () => {
      if (!source.isOwn) refuseWritablePreset([source.file], writable, host);
      // Two folders on PATH may lead to one store.
      if (!seen.has(realPath(source.file))) waiting.push([source, openPresetFile(source.file)]);
      seen.add(realPath(source.file));
    });
  }
  while (waiting.length > 0) {
    // A parent goes before its children. In a loop none is ready, and the first fails for want of its parent.
    const ready = waiting.findIndex(
      ([, { data }]) => !data.extends || presetsByName(catalog).has(data.extends as string),
    );
    for (const [source, opened] of waiting.splice(Math.max(ready, 0), 1)) {
      const withName = {
        ...source,
        stem: typeof opened.data.name === 'string' ? opened.data.name : source.stem,
      };
      alone(withName, () => add(catalog, source, opened));
    }
  }
  return catalog;
}

export const presetsByName = ({ entries }: Catalog): Map<string, Preset> =>
  new Map(entries.flatMap(({ preset }) => namesOf(preset).map((name) => [name, preset])));

/** The preset in a file, which may extend one of the catalogue's. */
export function readAgainst(catalog: Catalog, file: string): Preset {
  const preset = resolve(catalog, openPresetFile(file), [file]);
  const others = catalog.entries.filter((entry) => realPath(entry.file) !== realPath(file));
  refuseTakenName(preset, file, others);
  return preset;
}

function resolve(catalog: Catalog, opened: PresetFile, files: string[]): Preset {
  const known = presetsByName(catalog);
  const preset = checkedPreset(draftOf(opened, known));
  refuseTakenProvider(preset, opened, catalog.entries);
  return { ...preset, readFrom: [...files, ...(known.get(preset.extends ?? '')?.readFrom ?? [])] };
}

function add(catalog: Catalog, { file, origin, isOwn }: PresetSource, opened: PresetFile): void {
  const preset = resolve(catalog, opened, isOwn ? [] : [file]);
  refuseTakenName(preset, file, catalog.entries);
  catalog.entries.push({ preset, origin, file });
}

/** A provider's name in the user's config, and its key, must mean the same hosts for every agent. */
function refuseTakenProvider(preset: Preset, { locate }: PresetFile, entries: CatalogEntry[]): void {
  const listHosts = ({ baseUrl, hosts = [] }: VendorProvider): string =>
    [new URL(baseUrl).host, ...hosts].join(', ');
  for (const [name, vendor] of Object.entries(preset.vendorProviders ?? {})) {
    for (const { preset: other, origin } of entries.filter((entry) => entry.preset.name !== preset.name)) {
      const taken = Object.entries(other.vendorProviders ?? {}).find(
        ([otherName, each]) =>
          (otherName === name || (each.key && each.key === vendor.key)) &&
          listHosts(each) !== listHosts(vendor),
      );
      if (!taken) continue;
      throw new SbxError(
        'bad-config',
        `${locate(['vendorProviders', name])}: its name or key belongs to the provider ${taken[0]} of ${printable(origin)}, at ${listHosts(taken[1])}. Choose another name and key.`,
      );
    }
  }
}

/** Homes and logins are stored by name, so two presets with one name would share them. */
function refuseTakenName(preset: Preset, file: string, entries: CatalogEntry[]): void {
  for (const name of namesOf(preset)) {
    const holder = entries.find((entry) => namesOf(entry.preset).includes(name));
    if (!holder) continue;
    throw new SbxError(
      'bad-config',
      `${printable(file)}: the name ${quoted(name)} belongs to ${printable(holder.origin)}. ` +
        `Choose another, and to build on that preset add "extends: ${name}".`,
    );
  }
}
