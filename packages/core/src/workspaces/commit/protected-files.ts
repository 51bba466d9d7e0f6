import { findEntry } from '../../host/tree.js';
import type { CommitNote } from '../../model/commits.js';
import { isWithinAny } from '../../model/paths.js';
import type { Checkout } from '../../state/commit-record.js';
import { abridged, shellWord } from '../../text/printable.js';
import { viewCheckout } from './checkouts.js';
import { decodeName } from './git.js';
import { isSkipped, type Entries } from './index-entries.js';
import { selectUsersOwn } from './origins.js';
import type { GitSync } from './update.js';
import {
  isWritable,
  loadWaiting,
  matchCopy,
  saveWaiting,
  selectStillWaiting,
  toVersion,
  writeCopy,
  type WaitingFiles,
} from './waiting-files.js';

// Git inside leaves protected files alone. The user's copy follows the index here, if the content is the user's own.

/** Call it before the user's index goes from `before` to `after` at these paths. */
export async function followProtected(
  sync: GitSync,
  checkout: Checkout,
  paths: string[],
  before: Entries,
  after: Entries,
): Promise<void> {
  const { gitFolder, workTree = '' } = sync.record.repository;
  const changed = paths.filter((path) => isSkipped(checkout, path));
  if (changed.length === 0) return;
  const files = loadWaiting(gitFolder);
  for (const path of changed) {
    // During a conflict the copy stays, and follows to whatever resolves it.
    const wants = after.get(path) ?? '';
    const known = [files[path]?.has, before.get(path) ?? ''];
    const has = known.find((entry) => entry !== undefined && matchCopy(workTree, path, entry));
    if (has === undefined || has === wants) delete files[path];
    else files[path] = { has, wants };
  }
  saveWaiting(gitFolder, files);
  if (sync.isLive) await writeUsersOwn(sync, checkout, files);
}

/** Writes what had to wait for the sandbox's end, and reports what waits for the user. */
export async function finishFollowing(sync: GitSync): Promise<CommitNote[]> {
  const notes: CommitNote[] = [];
  for (const checkout of sync.record.checkouts ?? []) {
    const view = checkout.path ? await viewCheckout(sync, checkout) : sync;
    const files = await selectStillWaiting(view.git, view.record.repository);
    await writeUsersOwn(view, checkout, files);
    const names = Object.keys(files).map(decodeName);
    if (names.length === 0) continue;
    const { sbx } = sync.host;
    notes.push({
      ref: abridged(names, 10),
      outcome: 'kept',
      part: 'protected-file',
      why: `Git has a version that was on none of your branches, which ${sbx} diff shows`,
      take: checkout.path
        ? `(cd ${shellWord(view.record.repository.workTree ?? '')} && ${sbx} apply)`
        : `${sbx} apply`,
    });
  }
  return notes;
}

/** Removes from `files` those that it writes. */
async function writeUsersOwn(sync: GitSync, checkout: Checkout, files: WaitingFiles): Promise<void> {
  const { git, record, end, isLive } = sync;
  const { gitFolder, workTree = '' } = record.repository;
  const versions = Object.entries(files)
    .filter(([, { wants }]) => isWritable(wants))
    .map(([path, { wants }]) => toVersion(path, wants));
  for (const { path, mode } of await selectUsersOwn(sync, versions, end.head.commit)) {
    const file = files[path];
    if (!file || !matchCopy(workTree, path, file.has)) continue;
    const name = decodeName(path);
    // Replacing a file that is mounted by itself would lift its protection, so it is written in place or waits.
    const isMounted = isLive && (checkout.skipped.includes(name) || isWithinAny(name, record.hidden));
    const entry = findEntry(workTree, name);
    const canOverwrite = mode.startsWith('100') && entry?.kind === 'file' && entry.stats.nlink === 1;
    if (isMounted && !canOverwrite) continue;
    await writeCopy(git, workTree, path, file, { inPlace: isMounted, keepFolders: isLive });
    delete files[path];
  }
  saveWaiting(gitFolder, files);
}
