import { SERVED_CLOUDS } from '../catalog/clouds.js';
import { realPath } from '../host/paths.js';
import { findProject } from '../host/project-root.js';
import { identifyRepository } from '../host/repository.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import { readCatalog } from '../preset/catalog.js';
import { catalogueOf } from '../preset/catalogue-of.js';
import type { Preset } from '../preset/schema.js';
import { SbxError } from '../text/errors.js';
import { abridged, printable } from '../text/printable.js';
import { closest } from '../text/suggest.js';
import { describeBroadRules } from './broad-rules.js';
import type { ConfigFile } from './config-file.js';
import {
  filesOf,
  findCodeConfigs,
  projectConfigPlaces,
  userConfigPlaces,
  type SearchPlaces,
} from './config-places.js';
import { latestSetting, type Layer, type Settings } from './settings.js';
import type { OwnProvider } from './own-providers.js';
import { readChoice } from './values.js';

export interface Configuration {
  project: string;
  layers: Layer[];
  warnings: string[];
  /** The user's own model providers. */
  providers?: OwnProvider[];
}

/** The user's config, the project's and the flags, in rising order of precedence. */
export async function readConfiguration(
  flags: Settings,
  host: Host,
  preset?: Preset,
): Promise<Configuration> {
  const names = preset ? [preset.name, ...(preset.aliases ?? [])] : [];
  const applies = (layer: Layer): boolean => layer.preset === undefined || names.includes(layer.preset);
  const userFiles = await readFiles(userConfigPlaces(host), host, 'user', names);
  const user = userFiles.flatMap((config) => config.layers.filter(applies));
  const project = findProject(host, flags.project ?? latestSetting(user, 'project'));
  const sections = userFiles.flatMap((config) => config.repositories);
  const repository = sections.length > 0 && identifyRepository(project);
  user.push(
    ...sections.filter(({ path }) => path === repository).flatMap(({ layers }) => layers.filter(applies)),
  );

  const places = projectConfigPlaces(project, host.cwd);
  const warnings = findCodeConfigs(places).map(
    (file) => `ignored ${printable(file)}: config is data, never code. Use .sbxrc.yaml.`,
  );
  const providers = userFiles.flatMap((config) => config.providers);
  const known = [...providers.map(({ name }) => name), ...Object.keys(catalogueOf(preset)), ...SERVED_CLOUDS];
  await refuseUnknownProviders([{ settings: flags }], known, () => '--provider', host);
  for (const config of userFiles) {
    await refuseUnknownProviders([...config.layers, ...user], known, config.locate, host);
  }
  const fromProject: Layer[][] = [];
  for (const config of await readFiles(places, host, 'project', names)) {
    await refuseUnknownProviders(config.layers, known, config.locate, host);
    const { isTrusted, splitByEffect } = await import('./trust.js');
    const layers = config.layers.filter(applies);
    const split = layers.map((layer) => splitByEffect(layer, project));
    const grants = split.flatMap((part) => part.grants);
    if (grants.length === 0 || isTrusted(config, project, host)) {
      fromProject.push(layers);
      continue;
    }
    const named = abridged(
      grants.map((grant) => grant.replace(/=.*/s, '')),
      8,
    );
    warnings.push(
      printable(`${config.file} is not trusted. Not applied: ${named}. To review it: ${host.sbx} trust`),
    );
    fromProject.push(split.map((part) => part.tightening));
  }
  const layers = [...user, ...fromProject.flat(), { settings: flags }];
  const lists = layers.some(({ settings }) => settings.allowFrom)
    ? (await import('./rule-list.js')).ruleListLayers(layers, (warning) => warnings.push(warning))
    : [];
  warnings.push(...describeBroadRules([...lists, ...layers]));
  // A rule list or the user's config may lie in the project. Mount it read-only, or the sandbox could change
  // the next run's rules.
  const guards = [...userFiles, ...lists]
    .map(({ file = '' }) => ({ file, settings: { ro: [realPath(file)] } }))
    .filter(({ settings }) => settings.ro.every((path) => isWithin(path, project)));
  const configuration = { project, layers: [...lists, ...guards, ...layers], providers, warnings };
  if (!latestSetting(layers, 'gh')) return configuration;
  return (await import('./gh-login.js')).addGhLogin(configuration, host);
}

/** A config file serves every agent, so it may name a provider that another preset defines. */
async function refuseUnknownProviders(
  layers: Layer[],
  known: string[],
  locate: ConfigFile['locate'],
  host: Host,
): Promise<void> {
  for (const { preset, settings } of layers) {
    for (const [index, name] of (settings.provider ?? []).entries()) {
      if (known.includes(name)) continue;
      const { entries } = await readCatalog(host);
      try {
        readChoice(name, [
          ...known,
          ...entries.flatMap((entry) => Object.keys(entry.preset.vendorProviders ?? {})),
        ]);
      } catch (error) {
        const place = locate([...(preset ? ['presets', preset] : []), 'provider', index]);
        throw new SbxError('bad-input', `${place}: ${(error as Error).message}`);
      }
    }
  }
}

async function readFiles(
  places: SearchPlaces[],
  host: Host,
  owner: 'user' | 'project',
  names: string[],
): Promise<ConfigFile[]> {
  if (filesOf(places).length === 0) return [];
  const { searchConfigs } = await import('./config-search.js');
  const configs = searchConfigs(places, host, owner);
  for (const config of configs) await refuseMisspelledPreset(config, names, host);
  return configs;
}

/** A section may name a preset that is not installed here. A name close to this run's preset is taken for a typo. */
async function refuseMisspelledPreset(
  { layers, locate }: ConfigFile,
  names: string[],
  host: Host,
): Promise<void> {
  for (const { preset } of layers) {
    const meant = preset && !names.includes(preset) && closest(preset, names);
    if (!meant || (await readCatalog(host)).entries.some((entry) => entry.preset.name === preset)) continue;
    throw new SbxError(
      'bad-config',
      `${locate(['presets', preset])}: no such preset. Did you mean ${meant}?`,
    );
  }
}
