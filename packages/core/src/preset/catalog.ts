import { writableHere } from '../host/project-root.js';
import type { Host } from '../model/host.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';
import { bundledPresets, findBundledPreset, namesOf } from './bundled.js';
import { presetFileAt, presetSources, refuseWritablePreset } from './places.js';
import type { Preset } from './schema.js';
import type { Catalog } from './third-party.js';

export { bundledPresets, type CatalogEntry } from './bundled.js';

/** Every preset by name, and those that cannot be used. The parser loads only if there is something to parse. */
export async function readCatalog(host: Host): Promise<Catalog> {
  const [bundled, sources] = [bundledPresets(), presetSources(host)];
  if (sources.length === 0) return { entries: bundled, broken: [] };
  return (await import('./third-party.js')).withThirdParty(bundled, sources, host);
}

/** The preset with that name or alias, or at that path. */
export async function findPreset(name: string, host: Host, hint?: string): Promise<Preset> {
  const isIt = ({ preset }: { preset: Preset }): boolean => namesOf(preset).includes(name);
  const bundled = findBundledPreset(name);
  if (bundled) return bundled;
  const catalog = await readCatalog(host);
  const file = presetFileAt(name, host);
  if (file) {
    refuseWritablePreset([file], writableHere(host), host);
    return (await import('./third-party.js')).readAgainst(catalog, file);
  }
  const found = catalog.entries.find(isIt);
  if (found) return found.preset;
  const broken = catalog.broken.find(({ stem }) => stem === name);
  throw broken ? new SbxError('bad-config', broken.problem) : noSuchPreset(name, catalog, hint);
}

export function noSuchPreset(name: string, { entries }: Catalog, hint = ''): SbxError {
  const names = entries.flatMap(({ preset }) => namesOf(preset));
  const advice = names.length > 0 ? suggestion(name, names) : 'Install its package.';
  return new SbxError('bad-input', `no preset is named ${quoted(name)}. ${advice} ${hint}`.trim());
}

/**
 * The presets whose host-run files a run protects, besides those that the build knows. Only now is it settled
 * what the sandbox can write, so this also refuses a preset that was read from there.
 */
export async function presetsBeside(
  preset: Preset | undefined,
  host: Host,
  writable: string[] = [],
): Promise<Preset[]> {
  refuseWritablePreset(preset?.readFrom ?? [], writable, host);
  const { entries } = presetSources(host).length > 0 ? await readCatalog(host) : { entries: [] };
  return [...(preset ? [preset] : []), ...entries.map((entry) => entry.preset)];
}
