import { closeSync, fstatSync, openSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { lstat } from '../../host/files.js';
import { O_PATH } from '../../host/held-folder.js';
import { isWithinAny } from '../../model/paths.js';
import { INSIDE, type Mount, type Plan } from '../../model/plan.js';
import { attempt, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { readMountTable, type MountTable } from './mount-table.js';

/** Among the run's generated files. */
export const EMPTY_FOLDER = 'empty-folder';
/** Holds, out of the sandbox's reach, the pins that are made after bubblewrap has finished. */
export const PINS = `${INSIDE}/pins`;

export const pinHolderOf = (tree: Mount, plan: Plan): string => `${PINS}/${plan.mounts.indexOf(tree)}`;

/**
 * Checks the finished sandbox before anything runs in it. Another sandbox on the same project could have swapped
 * a path for a link between the plan and the mount, and so brought in something of the host's.
 */
export function verifyMounts(plan: Plan, init: number): MountTable {
  const table: MountTable = readMountTable(init) ?? new Map();
  const present = new Set(table.values());
  const writable = plan.mounts.filter(({ kind }) => kind === 'writable').map(({ path }) => path);
  const exposed = plan.mounts.filter(
    ({ kind, path }) => kind !== 'link' && isWithinAny(dirname(path), writable),
  );
  const wrong = exposed.find(({ kind, path, from = path, overlay }) => {
    const showsHost = (kind === 'read-only' || kind === 'writable') && !overlay;
    return !present.has(path) || (showsHost && !isSameFile(from, `/proc/${init}/root${path}`));
  });
  if (wrong) {
    throw new SbxError(
      'setup-failed',
      `${quoted(wrong.path)} changed while the sandbox was being set up. Try again.`,
    );
  }
  return table;
}

function isSameFile(hostPath: string, insidePath: string): boolean {
  const descriptor = attempt(() => openSync(hostPath, O_PATH));
  if (descriptor === undefined) return false;
  const [outside, inside] = [fstatSync(descriptor), lstat(insidePath)];
  const hasNoLink = readlinkSync(`/proc/self/fd/${descriptor}`) === hostPath;
  closeSync(descriptor);
  return hasNoLink && outside.dev === inside?.dev && outside.ino === inside.ino;
}
