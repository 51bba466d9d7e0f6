import { join } from 'node:path';
import { lstat } from '../../host/files.js';
import type { CommitNote } from '../../model/commits.js';
import { isWithinAny } from '../../model/paths.js';
import type { Checkout } from '../../state/commit-record.js';
import { abridged } from '../../text/printable.js';
import { decodeName, type Git } from './git.js';
import {
  copyEntries,
  indexCopyOf,
  isSkipped,
  listDiffering,
  listIndex,
  loadBase,
  saveBase,
  useIndex,
  writeEntries,
  type Entries,
} from './index-entries.js';
import { followProtected } from './protected-files.js';
import { receiveBlobs } from './receive.js';
import { refreshStats } from './refresh-stats.js';
import { GITLINK } from './stage.js';
import type { GitSync } from './update.js';

const FILE_ENTRY = /^(100644|100755|120000) (\w+) /;

/**
 * Gives the user's index what the sandbox changed in its own. Where both changed a path, the user's entry stays,
 * unless HEAD has just moved.
 */
export async function importIndex(
  sync: GitSync,
  checkout: Checkout,
  hasHeadMoved: boolean,
): Promise<CommitNote[]> {
  const { git, record, folder, end } = sync;
  const copy = indexCopyOf(folder, checkout.gitFolder);
  if (!lstat(copy)) return [];
  const base = loadBase(folder, checkout.gitFolder);
  const theirs = await listIndex(useIndex(git, copy, folder));
  const changed = listDiffering(theirs.entries, base);
  if (changed.length === 0) return [];
  const [own, committed] = await Promise.all([listIndex(git), listCommitted(git, end.head.commit)]);
  const differing = changed.filter((path) => own.entries.get(path) !== theirs.entries.get(path));
  const stagesOf = (path: string): string[] => theirs.entries.get(path)?.split('\n') ?? [];
  const ids = differing.flatMap(stagesOf).flatMap((entry) => FILE_ENTRY.exec(entry)?.[2] ?? []);
  const blobs = await receiveBlobs(sync, [...new Set(ids)]);

  const findRefusal = (path: string): string | undefined => {
    const isCommitted = theirs.entries.get(path) === committed.get(path);
    if (!isCommitted && isWithinAny(decodeName(path), record.hidden)) return 'it was hidden';
    if (own.entries.get(path) !== base.get(path) && !(hasHeadMoved && isCommitted)) {
      return 'you staged another version meanwhile';
    }
    // With a gitlink in the index, git status would enter that folder and obey the config in it.
    const hasGitlink = stagesOf(path).some((entry) => entry.startsWith(GITLINK));
    if (hasGitlink && !own.entries.get(path)?.includes(`${GITLINK} `)) return 'it is a new submodule';
    const isSound = (entry: string): boolean =>
      entry.startsWith(GITLINK) || blobs.has(FILE_ENTRY.exec(entry)?.[2] ?? '');
    return stagesOf(path).every(isSound) ? undefined : 'its content is missing';
  };
  const refusals = new Map(differing.map((path) => [path, findRefusal(path)]));
  const accepted = differing.filter((path) => !refusals.get(path));
  const isSparse = (path: string): boolean =>
    isSkipped(checkout, path) ? own.skipped.has(path) : theirs.skipped.has(path);
  await followProtected(sync, checkout, accepted, own.entries, theirs.entries);
  await writeEntries(git, join(record.repository.gitFolder, 'index'), accepted, theirs.entries, isSparse);
  if (accepted.length > 0) await refreshStats(sync);
  copyEntries(
    changed.filter((path) => !refusals.get(path)),
    theirs.entries,
    base,
  );
  saveBase(folder, checkout.gitFolder, base);
  return describeRefusals(refusals);
}

export async function listCommitted(git: Git, commit: string | undefined): Promise<Entries> {
  const output = commit ? await git(['ls-tree', '-r', '-z', '--full-tree', commit]) : '';
  const rows = [...output.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)];
  return new Map(rows.map(([, mode, id, path = '']) => [path, `${mode} ${id} 0`]));
}

function describeRefusals(refusals: Map<string, string | undefined>): CommitNote[] {
  const reasons = [...new Set(refusals.values())].filter((why) => why !== undefined);
  return reasons.map((why) => {
    const paths = [...refusals.keys()].filter((path) => refusals.get(path) === why);
    return { ref: abridged(paths.map(decodeName), 5), outcome: 'kept', part: 'staged', why };
  });
}
