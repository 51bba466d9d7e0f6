import { mkdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { lstat } from '../../host/files.js';
import { nearestAbove } from '../../model/arrange-mounts.js';
import { ancestors, isWithin } from '../../model/paths.js';
import { INSIDE, isProtection, type Mount, type Plan } from '../../model/plan.js';
import { insideFolder, maskFileName, scrubbedName } from '../../plan/inside-files.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { bindTogether, canBindTogether, type ReadOnlyBind } from './bind-helper.js';
import { EMPTY_FOLDER, pinHolderOf, PINS } from './mounts.js';
import type { Namespaces } from './namespaces.js';

/** What is mounted after bubblewrap has finished, while the command waits at the gate. */
export interface LateMounts {
  mounts: Set<Mount>;
  /** Makes these mounts, and all of the plan's pins. */
  make: (init: number) => Promise<void>;
}

/** bubblewrap reads the whole mount table for each mount, so its cost grows with the square of their number. */
export async function planLateMounts(plan: Plan, namespaces: Namespaces): Promise<LateMounts | undefined> {
  const trial = canBindTogether(namespaces);
  const byPath = new Map(plan.mounts.map((mount) => [mount.path, mount]));
  // The gate's shell is already in its folder, and would stay under a mount that was put over it.
  const occupied = new Set([
    plan.cwd,
    ...[{ path: plan.cwd }, ...plan.mounts].flatMap(({ path }) => ancestors(path)),
  ]);
  const mounts = plan.mounts.filter(
    (mount) =>
      isProtection(mount) && !occupied.has(mount.path) && canWait(mount, nearestAbove(mount.path, byPath)),
  );
  mkdirSync(join(insideFolder(plan), EMPTY_FOLDER), { recursive: true });
  const binds = [...pinBinds(plan, byPath), ...mounts.map((mount) => bindOf(mount, plan))];
  const make = async (init: number): Promise<void> => {
    const failures = await bindTogether(binds, init, namespaces);
    if (!failures) {
      throw new SbxError('setup-failed', "the project's files could not be protected. Try again.");
    }
    const index = failures.findIndex(Boolean);
    if (index < 0) return;
    const problem = `${quoted(binds[index]?.target ?? '')} changed while the sandbox was being set up`;
    throw new SbxError('setup-failed', `${problem} (${failures[index]}). Try again.`);
  };
  return (await trial) ? { mounts: new Set(mounts), make } : undefined;
}

/** A late mount needs its mount point to exist, and cannot bring in anything that is not inside already. */
function canWait(mount: Mount, above: Mount | undefined): boolean {
  if (mount.from || (above?.kind !== 'writable' && above?.kind !== 'read-only')) return false;
  if (!above.from && !above.overlay) return true;
  if (mount.kind === 'read-only') return false;
  const below = relative(above.path, mount.path);
  if (above.overlay) return !lstat(join(above.overlay.upper, below.split('/')[0] ?? ''));
  const copy = lstat(join(above.from ?? '', below));
  return (mount.kind === 'hidden-folder' ? copy?.isDirectory() : copy?.isFile()) ?? false;
}

function bindOf(mount: Mount, plan: Plan): ReadOnlyBind {
  const target = mount.path;
  if (mount.kind === 'read-only') return { source: target, target };
  if (mount.kind === 'scrubbed') return { source: join(INSIDE, scrubbedName(plan, mount)), target };
  const name = mount.kind === 'hidden-folder' ? EMPTY_FOLDER : maskFileName(plan, mount);
  return { source: `${INSIDE}/${name}`, target };
}

/** The pins go on a second copy of each writable tree. The last bind covers those copies, which have no masks. */
function pinBinds(plan: Plan, byPath: Map<string, Mount>): ReadOnlyBind[] {
  const source = join(INSIDE, EMPTY_FOLDER);
  const trees = plan.mounts.filter(({ kind, overlay }) => kind === 'writable' && !overlay);
  const binds = trees.flatMap((tree): ReadOnlyBind[] => {
    const folders = plan.pinned.filter(
      (path) => isWithin(path, tree.path) && nearestAbove(path, byPath) === tree,
    );
    if (folders.length === 0) return [];
    const holder = pinHolderOf(tree, plan);
    mkdirSync(join(insideFolder(plan), relative(INSIDE, holder)), { recursive: true });
    const pins = folders.map((folder) => ({ source, target: holder + folder.slice(tree.path.length) }));
    return [{ source: tree.path, target: holder }, ...pins];
  });
  return binds.length > 0 ? [...binds, { source, target: PINS }] : [];
}
