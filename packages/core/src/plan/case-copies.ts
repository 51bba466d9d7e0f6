import { join } from 'node:path';
import { listFolder, lstat, MEGABYTE } from '../host/files.js';
import { CaseProbe, foldCase } from '../host/letter-case.js';
import { ancestors, isWithin } from '../model/paths.js';
import type { Mount, Plan } from '../model/plan.js';
import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { findBypasses, type Bypass } from './letter-case.js';

/** bubblewrap's cost grows with the square of its mounts. */
const MAX_MOUNTS = 500;

/**
 * Replaces each read-only folder in which another spelling would reach a hidden path, such as `.git/CONFIG`, by a copy
 * without that path. Its other subfolders and its large files hide nothing, so they are mounted, not copied.
 */
export function planCaseCopies(plan: Plan, probe: CaseProbe): Plan {
  const bypasses = findBypasses(plan.mounts, probe);
  bypasses.forEach(refuseWritableGrant);
  const replaced = new Set(bypasses.map(({ through }) => through));
  const mounts = plan.mounts.flatMap((mount, index) =>
    replaced.has(mount) ? asCopy(mount, join(plan.runFolder, 'copies', String(index)), plan.mounts) : [mount],
  );
  mounts.sort((a, b) => a.path.split('/').length - b.path.split('/').length);
  const notes = [...replaced]
    .filter(({ path }) => !plan.ignoresCase || !isWithin(path, plan.project))
    .map(
      ({ path }) => `${quoted(path)} ignores case, so the sandbox sees a copy without what is hidden in it.`,
    );
  return { ...plan, mounts, warnings: [...plan.warnings, ...notes] };
}

function refuseWritableGrant({ protection, through, folder }: Bypass): void {
  if (through.kind !== 'writable') return;
  throw new SbxError(
    'setup-failed',
    `${printable(through.source)}: ${quoted(folder)} ignores case, so another spelling would get past the protection of ` +
      `${quoted(protection.path)}. Use --ro, or name only folders that hold no protected path.`,
  );
}

/** Some shares list every name in lower case, and git looks for HEAD in capitals. */
const asGitSpellsIt = (name: string): string => (/^([a-z_]+_)?head$/.test(name) ? name.toUpperCase() : name);

function asCopy(mount: Mount, from: string, all: Mount[]): Mount[] {
  const below = all
    .map(({ path }) => path)
    .filter((path) => path !== mount.path && isWithin(path, mount.path));
  const mountPoints = new Set(below);
  const isInCopy = (path: string): boolean => !ancestors(path).some((folder) => mountPoints.has(folder));
  const empty = below.filter(isInCopy);
  const folders = new Set(empty.flatMap(ancestors).filter((folder) => isWithin(folder, mount.path)));
  const taken = new Map([...folders, ...empty].map((path) => [foldCase(path), path]));
  const probe = new CaseProbe();
  const isTaken = (folder: string, path: string): boolean =>
    mountPoints.has(path) || folders.has(path) || (taken.has(foldCase(path)) && probe.ignoresCase(folder));

  const copied: string[] = [];
  const mounted: string[] = [];
  for (const folder of folders) {
    for (const name of listFolder(folder)) {
      const path = join(folder, mount.role === 'git' ? asGitSpellsIt(name) : name);
      const stats = isTaken(folder, path) ? undefined : lstat(path);
      if (stats?.isDirectory() || (stats?.isFile() && stats.size > MEGABYTE)) mounted.push(path);
      else if (stats?.isFile() || stats?.isSymbolicLink()) copied.push(path);
    }
  }
  if (mounted.length > MAX_MOUNTS) {
    throw new SbxError(
      'setup-failed',
      `${quoted(mount.path)} ignores case, and has over ${MAX_MOUNTS} folders and large files beside a hidden path. ` +
        'Move what is hidden out of it, or show only the folders that are needed.',
    );
  }
  return [
    { ...mount, from, copy: { files: copied, mountPoints: [...empty, ...mounted] } },
    ...mounted.map((path): Mount => ({
      ...mount,
      path,
      role: mount.role === 'project' ? 'grant' : mount.role,
    })),
  ];
}
