import { dirname } from 'node:path';
import { ancestors } from './paths.js';
import { isProtection, type Mount } from './plan.js';

const showsHost = (mount: Mount): boolean =>
  mount.from === undefined && (mount.kind === 'read-only' || mount.kind === 'writable');

/** Orders mounts from the root down, keeps the last one for each path, and drops those that add nothing. */
export function arrangeMounts(mounts: Mount[]): Mount[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, { mount, depth: mount.path.split('/').length }]));
  const kept = new Map<string, Mount>();
  for (const { mount } of [...byPath.values()].sort((a, b) => a.depth - b.depth)) {
    const above = nearestAbove(mount.path, kept);
    if (isNeeded(mount, above)) kept.set(mount.path, mount);
  }
  return [...kept.values()];
}

export function nearestAbove(path: string, mounts: Map<string, Mount>): Mount | undefined {
  const folder = dirname(path);
  return folder === path ? undefined : (mounts.get(folder) ?? nearestAbove(folder, mounts));
}

function isNeeded(mount: Mount, above: Mount | undefined): boolean {
  const isMask = mount.kind === 'hidden-file' || mount.kind === 'hidden-folder';
  if (isMask) return above?.kind === 'read-only' || (above !== undefined && showsHost(above));
  if (!above) return true;
  if (above.kind === 'hidden-folder') return mount.role === 'grant' || mount.role === 'agent';
  if (mount.kind === 'link') return !showsHost(above);
  return !(showsHost(mount) && showsHost(above) && mount.kind === above.kind && mount.role !== 'project');
}

/** The writable folders above each protected path, deepest first. */
export function pinnedFolders(mounts: Mount[]): string[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  const pinned = new Set<string>();
  for (const mount of mounts.filter(isProtection)) {
    const above = nearestAbove(mount.path, byPath);
    if (above?.kind !== 'writable' || above.role === 'home') continue;
    for (const folder of ancestors(mount.path)) if (folder.length > above.path.length) pinned.add(folder);
  }
  return [...pinned].sort((a, b) => b.length - a.length);
}
