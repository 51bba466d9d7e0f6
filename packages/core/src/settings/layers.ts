import { SbxError } from '../errors.js';
import type { Host } from '../host/host.js';
import { isWithin, realPath } from '../host/paths.js';
import { readCatalog } from '../preset/catalog.js';
import type { Preset } from '../preset/schema.js';
import { findProject } from '../project/root.js';
import { abridged, printable } from '../text/printable.js';
import { closest } from '../text/suggest.js';
import type { ConfigFile } from './config-file.js';
import { projectConfigFiles, userConfigFiles } from './config-places.js';
import { ruleListLayers } from './rule-list.js';
import { latest, type Layer, type Settings } from './settings.js';
import { isTrusted, splitByEffect } from './trust.js';

export interface Configuration {
  project: string;
  layers: Layer[];
  warnings: string[];
}

/** The user's config, the project's and the flags, in rising order of precedence. */
export async function readConfiguration(
  flags: Settings,
  host: Host,
  preset?: Preset,
): Promise<Configuration> {
  const names = preset ? [preset.name, ...(preset.aliases ?? [])] : [];
  const applies = (layer: Layer): boolean => layer.preset === undefined || names.includes(layer.preset);
  const userFiles = await readFiles(userConfigFiles(host), host, 'user', names);
  const user = userFiles.flatMap((config) => config.layers.filter(applies));
  const project = findProject(host, flags.project ?? latest(user, 'project'));

  const { data, code } = projectConfigFiles(project, host.cwd);
  const warnings = code.map(
    (file) => `ignored ${printable(file)}: config is data, never code. Use .sbxrc.yaml.`,
  );
  const fromProject = (await readFiles(data, host, 'project', names)).flatMap((config) => {
    const layers = config.layers.filter(applies);
    const split = layers.map((layer) => splitByEffect(layer, project));
    const grants = split.flatMap((part) => part.grants);
    if (grants.length === 0 || isTrusted(config, host)) return layers;
    const named = abridged(
      grants.map((grant) => grant.replace(/=.*/s, '')),
      8,
    );
    warnings.push(
      printable(`${config.file} is not trusted. Not applied: ${named}. To review it: ${host.sbx} trust`),
    );
    return split.map((part) => part.tightening);
  });
  const layers = [...user, ...fromProject, { settings: flags }];
  const lists = ruleListLayers(layers);
  // A rule list, or a config kept with the user's dotfiles, may lie in the project. The next run believes it.
  const guards = [...userFiles, ...lists]
    .map(({ file = '' }) => ({ file, settings: { ro: [realPath(file)] } }))
    .filter(({ settings }) => settings.ro.every((path) => isWithin(path, project)));
  return { project, layers: [...lists, ...guards, ...layers], warnings };
}

async function readFiles(
  files: string[],
  host: Host,
  owner: 'user' | 'project',
  names: string[],
): Promise<ConfigFile[]> {
  if (files.length === 0) return [];
  const { readConfigFile } = await import('./config-file.js');
  const configs = files.map((file) => readConfigFile(file, host, owner));
  for (const config of configs) await refuseMisspelledPreset(config, names, host);
  return configs;
}

/** A section may be for a preset that is not installed here. One that nearly names this run's was meant for it. */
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
