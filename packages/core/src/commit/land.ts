import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../errors.js';
import { makePrivateFolder } from '../host/files.js';
import type { Host } from '../host/host.js';
import { setAsideFolderOf } from '../run/places.js';
import { collect } from './collect.js';
import { openGit, readUserRefs } from './git.js';
import { receive } from './receive.js';
import { changedRefs, forgetCommits, loadCommits, type CommitNote, type CommitRecord } from './record.js';
import { moveIndex } from './stage.js';
import { isHeadUntouched, updateHead, updateRef, type Landing } from './update.js';

/**
 * Brings a sandbox's commits into the user's repository, and removes their folder. With an `objection`, they
 * are all kept under sbx's refs. If it is interrupted, it can be run again.
 */
export async function landCommits(folder: string, host: Host, objection?: string): Promise<CommitNote[]> {
  let record = loadCommits(folder);
  try {
    record = await collect(folder, host);
    if (!record) return [];
    const notes = await land(record, folder, host, objection);
    forgetCommits(folder);
    return notes;
  } catch (error) {
    if (!record) throw error;
    const shelf = join(setAsideFolderOf(record.id, host), 'commits');
    makePrivateFolder(dirname(shelf));
    renameSync(folder, shelf);
    const { end } = record;
    const failure = { outcome: 'failed', keptAt: shelf, why: messageOf(error) } as const;
    if (!end) return [{ ...failure, ref: 'the repository' }];
    return changedRefs(record).map((ref) => ({ ...failure, ref, tip: end.tips[ref] ?? end.head.commit }));
  }
}

async function land(
  record: CommitRecord,
  folder: string,
  host: Host,
  objection?: string,
): Promise<CommitNote[]> {
  const { start, end = start, repository } = record;
  const git = openGit(record, folder, host);
  const user = await readUserRefs(git);
  const refs = changedRefs(record).filter((ref) => ref !== 'HEAD');
  const wanted = [...refs.map((ref) => end.tips[ref]), end.head.commit].filter((id) => id !== undefined);
  // What sbx kept from earlier runs has not been accepted, so it is inspected again.
  const accepted = Object.entries(user.tips).filter(([ref]) => !ref.startsWith('refs/sbx/'));
  const known = [
    ...new Set([...accepted.map(([, id]) => id), ...(user.head.commit ? [user.head.commit] : [])]),
  ];
  const types = await receive(git, folder, wanted, known);

  const landing: Landing = { git, record, end, user, known, types, objection };
  const notes: CommitNote[] = [];
  for (const ref of refs) notes.push(...(await updateRef(landing, ref)));
  notes.push(...(await updateHead(landing)));
  if (!isHeadUntouched(landing)) return notes;
  try {
    const { commit } = (await readUserRefs(git)).head;
    await moveIndex(git, join(repository.gitFolder, 'index'), start.head.commit, commit);
  } catch (error) {
    notes.push({
      ref: 'the index',
      outcome: 'failed',
      why: `${messageOf(error)} To bring it up to date: git reset`,
    });
  }
  return notes;
}
