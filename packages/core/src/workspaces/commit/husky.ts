import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, makePrivateFolder, removeTree } from '../../host/files.js';
import type { Mount, Plan } from '../../model/plan.js';

// At each install, husky rewrites the ignored `.husky/_`, from which the host's git runs hooks. The sandbox gets a copy.

const copyOf = (folder: string): string => join(folder, 'husky');

export function planHuskyFolder({ project, mounts, policy }: Plan, folder: string): Mount[] {
  const husky = join(project, '.husky');
  const path = join(husky, '_');
  const isProtected = mounts.some((mount) => mount.path === husky && mount.kind === 'read-only');
  // A review leaves the project untouched, so there the mount point is not made.
  const canMount = lstat(path)?.isDirectory() ?? (lstat(husky)?.isDirectory() && !policy.review);
  if (!isProtected || !canMount || mounts.some((mount) => mount.path.startsWith(path))) return [];
  const reason = "a private copy, which husky's install step rewrites";
  return [{ kind: 'writable', role: 'git', source: '--git', path, from: copyOf(folder), reason }];
}

export function makeHuskyFolder({ mounts }: Plan, folder: string): void {
  const mount = mounts.find(({ from }) => from === copyOf(folder));
  if (!mount) return;
  mkdirSync(mount.path, { recursive: true });
  // An earlier run of a review has written the old copy, so nothing is copied over that.
  removeTree(copyOf(folder));
  cpSync(mount.path, makePrivateFolder(copyOf(folder)), { recursive: true, verbatimSymlinks: true });
}
