import { basename, dirname, join, relative } from 'node:path';
import { lstat } from '../../host/files.js';
import { holdFolder, type HeldFolder } from '../../host/held-folder.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { isWithin } from '../../model/paths.js';
import { isProtection, type Mount, type Plan } from '../../model/plan.js';
import { hostPathUnder, changedPathError, inodeOf } from './binds.js';

export interface MountPointWatch {
  /** The protections whose file has been replaced, each at the path that it has inside now. */
  findLapsed: () => Mount[];
  /** Folders that the host renamed and that cannot be followed. A share may show their files uncovered. */
  findLostFolders: () => string[];
  /**
   * Notes the files that are about to be covered again, and returns a function to call once they are. Undefined if
   * one is a link or lies in another folder than at the start, where later changes could not be followed.
   */
  prepareCover: (mounts: Mount[]) => (() => void) | undefined;
  close: () => void;
}

/**
 * Notes which of the host's files the mounts cover, and follows their folders through renames. It looks only at the
 * host, where nothing in the container can mislead it.
 */
export function watchMountPoints(plan: Plan): MountPointWatch {
  const byPath = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  const covered = plan.mounts.flatMap((mount) => {
    const above = nearestAbove(mount.path, byPath);
    const isOnHost = above && above.path !== '/' && (above.kind === 'writable' || above.kind === 'read-only');
    if (!isOnHost || mount.kind === 'link') return [];
    const place = hostPathUnder(above, mount.path);
    // An engine would make a missing mount point, as root.
    const identity = identityOf(place);
    if (!identity) throw changedPathError(mount.path);
    return isProtection(mount) ? [{ mount, above, place, identity }] : [];
  });
  const folders = new Map<string, HeldFolder>();
  const close = (): void => folders.forEach((folder) => folder.close());
  try {
    const paths = covered.flatMap(({ above, place }) => [above.from ?? above.path, dirname(place)]);
    for (const path of new Set(paths)) folders.set(path, holdFolder(path));
  } catch (error) {
    close();
    throw error;
  }

  const findLostFolders = (): string[] =>
    [...folders].filter(([, held]) => held.isLost()).map(([path]) => path);
  const findLapsed = (): Mount[] => {
    const now = new Map([...folders].map(([path, folder]) => [path, folder.locate()]));
    const lost = findLostFolders();
    return covered.flatMap(({ mount, above, place, identity }) => {
      if (lost.includes(dirname(place))) return [mount];
      const tree = now.get(above.from ?? above.path) ?? '';
      const atOldPath = join(tree, relative(above.path, mount.path));
      const inOldFolder = join(now.get(dirname(place)) ?? '', basename(place));
      return [...new Set([atOldPath, inOldFolder])]
        .filter((path) => isWithin(path, tree) && (identityOf(path) ?? identity) !== identity)
        .map((path) => ({ ...mount, path: join(above.path, relative(tree, path)) }));
    });
  };
  const prepareCover: MountPointWatch['prepareCover'] = (mounts) => {
    const locate = (path: string): string => folders.get(path)?.locate() ?? '';
    const wanted = new Set(mounts.map(({ path }) => path));
    const found = covered.flatMap((entry) => {
      const { above, place } = entry;
      const file = join(locate(dirname(place)), basename(place));
      const path = join(above.path, relative(locate(above.from ?? above.path), file));
      const identity = identityOf(file);
      return wanted.has(path) && identity && !lstat(file)?.isSymbolicLink() ? [{ entry, identity }] : [];
    });
    if (found.length < wanted.size) return undefined;
    return () => {
      for (const { entry, identity } of found) entry.identity = identity;
    };
  };
  return { findLapsed, findLostFolders, prepareCover, close };
}

/** With the time of birth, since a new file may get an old one's inode. */
function identityOf(path: string): string | undefined {
  const stats = lstat(path);
  return stats && `${stats.dev} ${inodeOf(path)} ${stats.birthtimeMs}`;
}
