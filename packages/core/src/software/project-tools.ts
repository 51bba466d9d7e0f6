import { CACHE_NAMES, type CacheName } from '../catalog/cache-names.js';
import { CACHES } from '../catalog/caches.js';
import type { RegistryName } from '../catalog/registries.js';
import { listFolder } from '../host/files.js';
import type { Host } from '../model/host.js';
import { findCache } from './find-cache.js';

export interface ProjectTool {
  /** The value for `--cache`. */
  cache: CacheName;
  /** The user's folders that it would show. Empty if there is nothing in them yet. */
  folders: string[];
  /** The value for `--with`. */
  registry?: RegistryName;
  /** The project's file that shows the tool is used. */
  sign: string;
}

/** The caches and registries that a project would use. Only its file names count, so it chooses no path or host. */
export async function findProjectTools(project: string, host: Host): Promise<ProjectTool[]> {
  const names = listFolder(project);
  const tools: ProjectTool[] = [];
  for (const cache of CACHE_NAMES) {
    const sign = CACHES[cache].usedWith.find((name) => names.includes(name));
    if (!sign) continue;
    const { parts } = await findCache(cache, host, [project]);
    const registry = cache === 'gradle' ? 'maven' : CACHES[cache].registry;
    tools.push({ cache, folders: parts.map(({ from }) => from), registry, sign });
  }
  return tools;
}
