import { basename, dirname } from 'node:path';
import { keyVariables } from '../catalog/providers.js';
import { knownVendorKeys } from '../host/installation.js';
import { expandPath, realPath } from '../host/paths.js';
import type { Host } from '../model/host.js';
import { isRecord, type KeyPath } from '../text/data-values.js';
import type { DataDocument } from '../text/document.js';
import { SbxError } from '../text/errors.js';
import { checkSettings } from './check.js';
import { DEFINITIONS, settingKeys } from './definitions.js';
import { checkOwnProviders, type OwnProvider } from './own-providers.js';
import type { Layer, Settings } from './settings.js';
import { isVariablePattern, readVariable } from './values.js';

const CONFIG_VERSION = 1;

export interface ConfigFile {
  file: string;
  /** What `sbx trust` takes a digest of: the text, or for package.json only its `sbx` key. */
  content: string;
  /** The general settings, then one layer for each `presets.<name>`. */
  layers: Layer[];
  /** The `repositories.<path>` sections, which only the user's own file has. */
  repositories: RepositorySection[];
  providers: OwnProvider[];
  locate: Locate;
}

interface RepositorySection {
  /** The path as the file spells it. */
  key: string;
  path: string;
  layers: Layer[];
}

type Locate = (path: KeyPath) => string;

export interface LoadedConfig {
  file: string;
  text: string;
  parsed: DataDocument;
}

/** Checks a config's keys and values, and splits it into layers. */
export function checkConfigFile(
  { file, text, parsed }: LoadedConfig,
  host: Host,
  owner: 'user' | 'project',
): ConfigFile {
  const isManifest = basename(file) === 'package.json';
  const under = (...prefix: KeyPath): Locate => {
    return (path) => parsed.locate([...(isManifest ? ['sbx'] : []), ...prefix, ...path]);
  };
  const data = isManifest && isRecord(parsed.data) ? parsed.data.sbx : parsed.data;
  const {
    $schema: _,
    version = CONFIG_VERSION,
    repositories,
    providers,
    ...general
  } = mapping(data, under());
  if (version !== CONFIG_VERSION) {
    throw new SbxError(
      'bad-config',
      `${under()(['version'])}: this sbx reads version 1. Upgrade sbx or remove it.`,
    );
  }
  if (owner === 'project' && providers !== undefined) {
    throw new SbxError(
      'bad-config',
      `${under()(['providers'])}: a project never decides where a key goes. Use your own config file.`,
    );
  }
  const check = (given: unknown, locate: Locate): Settings => {
    const settings = checkSettings(mapping(given, locate), { base: dirname(file), home: host.home, locate });
    if (owner === 'project') refuseUserOnly(settings, locate);
    return settings;
  };
  const layersOf = ({ presets, ...rest }: Record<string, unknown>, ...place: KeyPath): Layer[] => [
    { file, settings: check(rest, under(...place)) },
    ...Object.entries(mapping(presets, under(...place, 'presets'))).map(([preset, given]) => ({
      file,
      preset: preset.toLowerCase(),
      settings: check(given, under(...place, 'presets', preset)),
    })),
  ];
  const readSection = ([key, given]: [string, unknown]): RepositorySection => {
    const locate = under('repositories', key);
    const refuse = (why: string): SbxError => new SbxError('bad-config', `${locate([])}: ${why}.`);
    if (owner === 'project') throw refuse('only your own config file can have settings for a repository');
    if (!/^(\/|~\/)/.test(key)) throw refuse("write the repository's whole path, starting with / or ~/");
    const layers = layersOf(mapping(given, locate), 'repositories', key);
    if (layers.some(({ settings }) => settings.project)) {
      throw refuse('project has no effect here. Remove it');
    }
    return { key, path: realPath(expandPath(key, dirname(file), host.home)), layers };
  };
  return {
    file,
    locate: under(),
    content: isManifest ? JSON.stringify(data) : text,
    layers: layersOf(general),
    providers: checkOwnProviders(mapping(providers, under('providers')), file, under('providers')),
    repositories: Object.entries(mapping(repositories, under('repositories'))).map(readSection),
  };
}

function mapping(value: unknown, locate: Locate): Record<string, unknown> {
  if (value === null || value === undefined) return {};
  if (isRecord(value)) return value;
  throw new SbxError(
    'bad-config',
    `${locate([])}: expected keys with values, such as "allow: [example.com]".`,
  );
}

export function refuseUserOnly(settings: Settings, locate: Locate): void {
  const refuse = (path: KeyPath, why: string): never => {
    throw new SbxError('bad-config', `${locate(path)}: ${why}. Use the option, or your own config file.`);
  };
  for (const key of settingKeys()) {
    const why = DEFINITIONS[key].notInProject;
    if (why && key in settings) refuse([key], why);
  }
  if (settings.git === 'push') refuse(['git'], 'a project never decides to push with your credentials');
  settings.env?.forEach((entry, index) => {
    const { name } = readVariable(entry);
    if (isVariablePattern(entry)) refuse(['env', index], 'a project cannot pass variables by pattern');
    if (isProviderKey(name)) refuse(['env', index], `a project cannot pass or set the key ${name}`);
  });
}

const isProviderKey = (variable: string): boolean =>
  keyVariables().includes(variable) || knownVendorKeys().includes(variable);
