import { renameSync, rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { copyContent } from '../../host/content.js';
import { listFolder, lstat, makePrivateFolder, removeTree } from '../../host/files.js';
import { restoreOwnerAccess, walkTree } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import {
  forgetCommits,
  listHeldWork,
  loadCommits,
  objectsOf,
  privateGitOf,
  saveCommits,
  type CommitRecord,
} from '../../state/commit-record.js';
import { attempt } from '../../text/errors.js';
import { readBlockedWrites } from './blocked-writes.js';
import { openGit, type Git } from './git.js';
import { selectLeftovers } from './leftovers.js';
import { moduleFolderOf } from './submodules.js';
import { LFS_OBJECT_FILE } from './lfs.js';
import { copyPrivateIndex } from './index-entries.js';
import { readPrivateState } from './private-state.js';
import { readHead, readPrivateRefs, readUnfinished, readUnreferenced } from './private-refs.js';

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.pack)$/;

/** Collects the commits of a reviewed run, to be held. If there are none, the whole folder goes. */
export async function collectForReview(folder: string, host: Host): Promise<void> {
  const record = await collectWork(folder, host);
  if (!record || listHeldWork(record).length === 0) forgetCommits(folder);
}

/**
 * Takes the refs and objects out of the private git folder, as plain files, and removes it. Its hooks,
 * alternates and pack indexes are never read. If it is interrupted, it can be run again.
 */
export async function collectWork(folder: string, host: Host): Promise<CommitRecord | undefined> {
  let record = loadCommits(folder);
  const common = privateGitOf(folder);
  if (record && !record.end) {
    const git = openGit(record, folder, host);
    restoreOwnerAccess(common);
    takeObjects(common, '', folder, 'move');
    // The import tries again, and reports a pack that is still unreadable if a ref needs it.
    await indexPacks(git, folder);
    const end = readPrivateRefs(common, record);
    const state = await readPrivateState(git, common, record);
    const added = state.worktrees ?? [];
    for (const { gitFolder } of added) {
      end.heads = { ...end.heads, [gitFolder]: readHead(common, gitFolder, end.tips) ?? {} };
    }
    for (const { gitFolder } of [...(record.checkouts ?? []), ...added, ...(state.modules ?? [])]) {
      copyPrivateIndex(folder, gitFolder);
    }
    for (const { gitFolder } of state.modules ?? []) {
      takeObjects(common, gitFolder, moduleFolderOf(folder, gitFolder), 'move');
    }
    const candidates = [...(record.leftovers ?? []), ...readUnreferenced(common)];
    // An earlier run of the same review may have left one, which only a later commit or checkout settles.
    const earlier = record.unfinished?.head === end.head.commit ? record.unfinished : undefined;
    const unfinished = readUnfinished(common, record) ?? earlier;
    record = {
      ...record,
      end,
      state,
      blocked: readBlockedWrites(common, record),
      leftovers: await selectLeftovers(git, folder, candidates, end, record.progress?.branches),
      unfinished: unfinished && { ...unfinished, head: end.head.commit },
    };
    saveCommits(folder, record);
  }
  attempt(() => removeTree(common));
  return record;
}

/** Puts the objects of a git folder in the private one where the sandbox cannot reach them. While it runs, they are copied. */
export function takeObjects(common: string, gitFolder: string, into: string, how: 'move' | 'copy'): void {
  makePrivateFolder(join(objectsOf(into), 'pack'));
  const draft = join(into, 'draft');
  for (const [store, pattern] of Object.entries({ objects: OBJECT_FILE, 'lfs/objects': LFS_OBJECT_FILE })) {
    walkTree(common, join(gitFolder, store), (found, entry, place) => {
      const path = relative(gitFolder, found);
      if (entry.kind !== 'file' || !pattern.test(path)) return;
      const target = join(into, path);
      if (how === 'copy' && lstat(target)) return;
      makePrivateFolder(dirname(target));
      if (how === 'move') return renameSync(place, target);
      rmSync(draft, { force: true });
      copyContent(place, draft, { ...entry, mode: 0o400 }, { flush: false });
      renameSync(draft, target);
    });
  }
}

/** Makes the collected packs readable. Returns the errors of those that are not. */
export async function indexPacks(git: Git, folder: string): Promise<unknown[]> {
  const packs = join(objectsOf(folder), 'pack');
  const errors: unknown[] = [];
  for (const pack of listFolder(packs).filter((name) => name.endsWith('.pack'))) {
    if (lstat(join(packs, pack.replace(/pack$/, 'idx')))) continue;
    await git(['index-pack', join(packs, pack)]).catch((error: unknown) => errors.push(error));
  }
  return errors;
}
