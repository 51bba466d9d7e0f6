import { readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { relative } from 'node:path';
import { errnoOf } from '../text/errors.js';
import { ensureFolder, removeConfined, withConfinedEntry } from '../host/confined.js';
import { lstat, stat } from '../host/files.js';
import { nearestAbove } from '../model/arrange-mounts.js';
import type { Mount, Plan } from '../model/plan.js';

/** The mounts whose place is in the private home. */
export function mountsInHome(mounts: Mount[]): Mount[] {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  return mounts.filter(({ path }) => nearestAbove(path, byPath)?.role === 'home');
}

/**
 * Makes the mount points and links in the home. An earlier run may have left a link in the way, and bubblewrap
 * before 0.12 would follow it out to the host.
 */
export function makeMountPoints({ mounts, home }: Plan): void {
  const byPath = new Map(mounts.map((mount) => [mount.path, mount]));
  for (const mount of mountsInHome(mounts)) {
    const view = nearestAbove(mount.path, byPath) ?? home;
    const path = relative(view.path, mount.path);
    const clear = (): void => removeConfined(home.storage, path);
    try {
      withConfinedEntry(home.storage, path, (place) => make(place, mount, clear), { create: true });
    } catch (error) {
      // Another run of the same project made it first.
      if (errnoOf(error) !== 'EEXIST') throw error;
    }
  }
}

function make(place: string, { kind, path, from }: Mount, clear: () => void): void {
  const present = lstat(place);
  if (kind === 'link') {
    if (present?.isSymbolicLink() && readlinkSync(place) === from) return;
    clear();
    symlinkSync(from ?? '', place);
  } else if (stat(from ?? path)?.isDirectory()) {
    ensureFolder(place);
  } else if (!present?.isFile()) {
    clear();
    writeFileSync(place, '', { flag: 'wx' });
  }
}
