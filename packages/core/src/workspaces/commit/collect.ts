import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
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
import { openGit, type Git } from './git.js';
import { selectLeftovers } from './leftovers.js';
import { LFS_OBJECT_FILE } from './lfs.js';
import { readPrivateRefs, readUnfinished, readUnreferenced } from './private-refs.js';

const OBJECT_FILE = /^objects\/([0-9a-f]{2}\/[0-9a-f]{38,62}|pack\/pack-[0-9a-f]+\.pack)$/;

/** Collects the commits of a reviewed run, to be held. If there are none, the whole folder goes. */
export async function collectForReview(folder: string, host: Host): Promise<void> {
  const record = await collectWork(folder, host);
  if (!record || listHeldWork(record).length === 0) forgetCommits(folder);
}

/**
 * Takes the refs and objects out of the private git folder, as plain files, and removes it. Its config, hooks,
 * index, alternates and pack indexes are never read. If it is interrupted, it can be run again.
 */
export async function collectWork(folder: string, host: Host): Promise<CommitRecord | undefined> {
  let record = loadCommits(folder);
  const common = privateGitOf(folder);
  if (record && !record.end) {
    const git = openGit(record, folder, host);
    restoreOwnerAccess(common);
    moveObjects(folder);
    // The landing tries again, and reports a pack that is still unreadable if a ref needs it.
    await indexPacks(git, folder);
    const end = readPrivateRefs(common, record);
    const candidates = [...(record.leftovers ?? []), ...readUnreferenced(common)];
    // An earlier run of the same review may have left one, which only a later commit or checkout settles.
    const earlier = record.unfinished?.head === end.head.commit ? record.unfinished : undefined;
    const unfinished = readUnfinished(common, record) ?? earlier;
    record = {
      ...record,
      end,
      leftovers: await selectLeftovers(git, folder, candidates, end),
      unfinished: unfinished && { ...unfinished, head: end.head.commit },
    };
    saveCommits(folder, record);
  }
  attempt(() => removeTree(common));
  return record;
}

function moveObjects(folder: string): void {
  makePrivateFolder(join(objectsOf(folder), 'pack'));
  for (const [store, pattern] of Object.entries({ objects: OBJECT_FILE, 'lfs/objects': LFS_OBJECT_FILE })) {
    walkTree(privateGitOf(folder), store, (path, { kind }, place) => {
      if (kind !== 'file' || !pattern.test(path) || lstat(join(folder, path))) return;
      makePrivateFolder(dirname(join(folder, path)));
      renameSync(place, join(folder, path));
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
