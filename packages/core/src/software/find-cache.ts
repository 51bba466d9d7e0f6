import { join } from 'node:path';
import type { CacheName } from '../catalog/cache-names.js';
import { CACHES, type CacheFolder } from '../catalog/caches.js';
import { listFolder, stat } from '../host/files.js';
import { expandPath, traceLinks } from '../host/paths.js';
import { whyTooBroad } from '../host/project-root.js';
import type { Host } from '../model/host.js';
import { isWithinAny } from '../model/paths.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { configFolder, readGoSetting, readMavenSettings, readNpmrc, readUserNpmrc } from './tool-settings.js';

export interface FoundCache {
  /** Each folder or file of the host's, and its path inside. */
  parts: { from: string; path: string }[];
  variables: Record<string, string>;
  files: Record<string, string>;
  /** Where sbx looked. */
  places: string[];
}

/** The user's cache of one tool. `writable` lists the folders that a sandbox can change. */
export async function findCache(name: CacheName, host: Host, writable: string[]): Promise<FoundCache> {
  const found: FoundCache = { parts: [], variables: {}, files: {}, places: [] };
  const { folders, files } = CACHES[name];
  for (const folder of folders) {
    const place = locateFolder(folder, host);
    const usual = fillPlaces(folder.usual, host.home);
    // Tools record the path of their cache, in a project and in the cache itself, so it keeps its path.
    const inside = folder.variable ? place : usual;
    const parts = listParts(folder, place).map((entry) => ({
      from: checkSource(join(place, entry), name, host, writable),
      path: join(inside, entry),
    }));
    found.places.push(place);
    found.parts.push(...parts.filter(({ from, path }) => !isWithinAny(from, writable) || from !== path));
    if (parts.length === 0 || !folder.variable) continue;
    found.variables[folder.variable] = inside;
    Object.assign(found.files, files?.(inside));
  }
  return found;
}

const fillPlaces = (path: string, home: string, cache?: string, data?: string): string =>
  path
    .replace('{home}', () => home)
    .replace('{cache}', () => cache || join(home, '.cache'))
    .replace('{data}', () => data || join(home, '.local/share'));

function locateFolder({ usual, movedBy }: CacheFolder, host: Host): string {
  const { environment, home } = host;
  const moved = movedBy.map((name) => environment[name]).find(Boolean) || MOVED_IN_SETTINGS[usual]?.(host);
  if (moved && /^(\/|~\/)/.test(moved)) return expandPath(moved, home, home);
  return fillPlaces(usual, home, environment.XDG_CACHE_HOME, environment.XDG_DATA_HOME);
}

const below = (folder: string | undefined, path: string): string | undefined => folder && join(folder, path);

/** By a folder's usual place: where the tool's settings, or a variable for a folder above it, put it instead. */
const MOVED_IN_SETTINGS: Record<string, (host: Host) => string | undefined> = {
  '{home}/.npm': (host) => readUserNpmrc(host).cache,
  '{data}/pnpm/store': (host) =>
    readUserNpmrc(host)['store-dir'] ??
    readNpmrc(join(configFolder(host), 'pnpm/rc'), host)['store-dir'] ??
    below(host.environment.PNPM_HOME, 'store'),
  '{home}/go/pkg/mod': (host) =>
    readGoSetting('GOMODCACHE', host) || below(readGoSetting('GOPATH', host)?.split(':')[0], 'pkg/mod'),
  '{home}/.m2/repository': (host) => readMavenSettings(host).localRepository,
  '{home}/.gradle/caches': (host) => below(host.environment.GRADLE_USER_HOME, 'caches'),
};

function listParts({ entries }: CacheFolder, place: string): string[] {
  if (!entries) return stat(place)?.isDirectory() ? [''] : [];
  return listFolder(place).filter((entry) => entries.test(entry) && stat(join(place, entry)));
}

function checkSource(path: string, name: CacheName, host: Host, writable: string[]): string {
  const { real = path, links = [] } = traceLinks(path) ?? {};
  const refuse = (problem: string): never => {
    throw new SbxError(
      'bad-input',
      `--cache ${name}: ${quoted(path)} ${problem}. Move the cache, or leave it out.`,
    );
  };
  if (links.some((link) => isWithinAny(link.path, writable))) {
    refuse('is reached through a link that a sandbox can change');
  }
  const why = whyTooBroad(real, host);
  return why ? refuse(why) : real;
}
