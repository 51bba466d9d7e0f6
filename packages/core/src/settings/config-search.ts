import { basename } from 'node:path';
import type { CosmiconfigResult } from 'cosmiconfig';
// cosmiconfig() runs ./.config/config.js as its own settings. Its explorer, used directly, does not.
// @ts-expect-error -- the class is published without its declaration
import { ExplorerSync } from 'cosmiconfig/dist/ExplorerSync.js';
import { decodeText, readUserBytes, readUserText } from '../host/text-file.js';
import type { Host } from '../model/host.js';
import { parseData } from '../text/document.js';
import { attempt } from '../text/errors.js';
import { checkConfigFile, type ConfigFile, type LoadedConfig } from './config-file.js';
import type { SearchPlaces } from './config-places.js';

/** Every config that cosmiconfig finds in these places, in their order. */
export function searchConfigs(places: SearchPlaces[], host: Host, owner: 'user' | 'project'): ConfigFile[] {
  return places.flatMap(searchFolder).map((loaded) => checkConfigFile(loaded, host, owner));
}

/** A search ends at its first find, so it is repeated with the names after that one. */
function searchFolder({ folder, names }: SearchPlaces): LoadedConfig[] {
  // cosmiconfig would wait on a pipe, read a file of any size, and skip an unreadable one with its restrictions.
  for (const name of names) readUserBytes(`${folder}/${name}`);
  const found: LoadedConfig[] = [];
  for (let remaining = names; remaining.length > 0;) {
    const result = createExplorer(remaining).search(folder);
    if (!result) break;
    found.push(result.config as LoadedConfig);
    remaining = remaining.slice(remaining.indexOf(basename(result.filepath)) + 1);
  }
  return found;
}

const createExplorer = (searchPlaces: string[]): { search: (folder: string) => CosmiconfigResult } =>
  new ExplorerSync({
    moduleName: 'sbx',
    searchPlaces,
    loaders: { default: loadData },
    transform: (result: unknown) => result,
    searchStrategy: 'none',
    cache: false,
    ignoreEmptySearchPlaces: true,
    mergeImportArrays: false,
    applyPackagePropertyPathToConfiguration: false,
    metaConfigFilePath: null,
  });

/**
 * The only loader, so no file can run as code. It reads the file again, since cosmiconfig decodes all as UTF-8.
 * The data lies one level down in what it returns, where cosmiconfig does not follow an `$import`.
 */
function loadData(file: string): LoadedConfig | { sbx?: LoadedConfig } {
  const isManifest = basename(file) === 'package.json';
  if (isManifest && !hasSbxKey(decodeText(readUserBytes(file)))) return {};
  const text = readUserText(file);
  const loaded = { file, text, parsed: parseData(text, file) };
  return isManifest ? { sbx: loaded } : loaded;
}

/** A broken manifest that seems to have the key is loaded and reported, so that no restriction is dropped silently. */
const hasSbxKey = (text: string): boolean =>
  attempt(() => Object.hasOwn(JSON.parse(text) as object, 'sbx')) ??
  /"sbx"\s*:\s*\{/.test(text.replaceAll('\0', ''));
