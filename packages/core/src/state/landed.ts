import { join } from 'node:path';
import { lstat } from '../host/files.js';
import type { Host } from '../model/host.js';
import { runFolderOf } from './places.js';
import { loadState, saveState } from './stored.js';

/** What `--git commit` has put in the user's repository during a run, for the check of host-run files at its end. */
export interface Landed {
  /** Content that is no evidence of the user's own hand, though HEAD may have it. */
  blobs: string[];
  /** The worktrees and submodules whose git folders sbx rebuilt, relative to the project. */
  checkouts: string[];
}

export const LANDED_FILE = 'landed.json';

export function loadLanded(id: string, host: Host): Landed {
  return loadState<Landed>(join(runFolderOf(id, host), LANDED_FILE)) ?? { blobs: [], checkouts: [] };
}

/** Does nothing once the run's files have been checked. */
export function addLanded(id: string, host: Host, { blobs = [], checkouts = [] }: Partial<Landed>): void {
  if (blobs.length + checkouts.length === 0 || !lstat(runFolderOf(id, host))) return;
  const earlier = loadLanded(id, host);
  saveState(join(runFolderOf(id, host), LANDED_FILE), {
    blobs: [...new Set([...earlier.blobs, ...blobs])],
    checkouts: [...earlier.checkouts, ...checkouts],
  });
}
