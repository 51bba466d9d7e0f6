import { copyFileSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { removeConfined, withConfinedEntry } from '../host/confined.js';
import { cloneEntry, makeFolder } from '../host/content.js';
import { makePrivateFolder, randomName, removeTree, stat } from '../host/files.js';
import { encodePath } from '../host/names.js';
import { withProgress } from '../host/progress.js';
import { findEntry, ifPresent, walkTree, type TreeEntry } from '../host/tree.js';
import type { Plan } from '../model/plan.js';
import { CLOCK_TICK_MS } from '../model/time.js';
import { loadState, saveState } from '../state/stored.js';

/** Makes the folders behind the mounts of `--cache`. */
export function prepareCaches({ mounts }: Plan, notify: (message: string) => void): void {
  const firstCopies = new Set<string>();
  for (const { cacheOf, overlay, from, source } of mounts) {
    if (!cacheOf || !from) continue;
    if (overlay) {
      makePrivateFolder(overlay.upper);
      makePrivateFolder(overlay.work);
    } else if (stat(cacheOf)?.isDirectory()) {
      if (!stat(from) && !firstCopies.has(source)) {
        notify(`${source}: there is no overlay here, so the cache is copied beside the private home.`);
        firstCopies.add(source);
      }
      withProgress(`${source}: copying the cache`, () => updateCopy(cacheOf, makePrivateFolder(from)));
    } else {
      makePrivateFolder(dirname(from));
      copyFileSync(cacheOf, from);
    }
  }
}

/** Copies what is missing, or has changed since the last time. A sandbox writes the copy, so no link is followed. */
function updateCopy(cache: string, copy: string): void {
  const record = join(dirname(copy), 'copied.json');
  const lastCopied = loadState<{ startedAt: number }>(record)?.startedAt ?? 0;
  const startedAt = Date.now() - 2 * CLOCK_TICK_MS;
  // A file is made out of the sandbox's reach, and then moved in.
  const staged = join(dirname(copy), `staged-${randomName()}`);
  const copyEntry = (path: string, entry: TreeEntry, place: string): void => {
    if (entry.kind === 'folder') makeFolder(staged, entry.mode);
    else cloneEntry(place, staged, entry);
    removeConfined(copy, path);
    withConfinedEntry(copy, path, (target) => renameSync(staged, encodePath(target)));
  };
  walkTree(cache, '', (path, entry, place) => {
    if (entry.kind === 'special' || entry.kind === 'whiteout') return;
    const isPresent = findEntry(copy, path)?.kind === entry.kind;
    if (isPresent && (entry.kind === 'folder' || entry.stats.ctimeMs < lastCopied)) return;
    // The user's own tools may be pruning the cache meanwhile.
    ifPresent(() => copyEntry(path, entry, place));
    removeTree(staged);
  });
  saveState(record, { startedAt });
}
