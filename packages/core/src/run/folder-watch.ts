import { statfsSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname } from 'node:path';
import { errnoOf } from '../text/errors.js';
import type { GuardedPaths } from '../model/sandbox.js';

// File systems that only this kernel changes, so that inotify misses nothing: ext4, XFS, Btrfs, tmpfs, ZFS, F2FS,
// bcachefs and overlayfs. See statfs(2).
const LOCAL_TYPES = [
  0xef53, 0x58465342, 0x9123683e, 0x01021994, 0x2fc12fc1, 0xf2f52010, 0xca451a4e, 0x794c7630,
];
// Node does not say when the kernel's queue of 16,384 events overflows, so far fewer count as a change.
const MAX_EVENTS = 1000;

export interface ChangeWatch {
  /** Resolves when a path or a folder above it may have been replaced or renamed, and on `signal`. */
  changed: Promise<void>;
  stop: () => void;
}

/** Returns undefined if the system cannot report every such change. */
export function watchForChange(
  { root, paths, onGrowth }: GuardedPaths,
  signal: AbortSignal,
): ChangeWatch | undefined {
  const watchers: FSWatcher[] = [];
  let report = (): void => {};
  const changed = new Promise<void>((resolve) => (report = () => resolve()));
  const stop = (): void => {
    signal.removeEventListener('abort', report);
    for (const watcher of watchers.splice(0)) watcher.close();
  };
  signal.addEventListener('abort', report);
  onGrowth?.(report);
  let events = 0;
  for (const [folder, names] of namesByFolder(paths)) {
    try {
      if (!LOCAL_TYPES.includes(statfsSync(root + folder).type)) throw new Error('not a local file system');
      const watcher = watch(root + folder, { persistent: false }, (event, name) => {
        if (++events > MAX_EVENTS || (event === 'rename' && (!name || names.has(name)))) report();
      });
      watchers.push(watcher.on('error', report));
    } catch (error) {
      // The folder above a missing one reports its return.
      if (errnoOf(error) === 'ENOENT' || errnoOf(error) === 'ENOTDIR') continue;
      stop();
      return undefined;
    }
  }
  return { changed, stop };
}

function namesByFolder(paths: string[]): Map<string, Set<string>> {
  const folders = new Map<string, Set<string>>();
  for (const guarded of paths) {
    for (let path = guarded; path !== '/'; path = dirname(path)) {
      const names = folders.get(dirname(path)) ?? new Set();
      if (names.has(basename(path))) break;
      folders.set(dirname(path), names.add(basename(path)));
    }
  }
  return folders;
}
