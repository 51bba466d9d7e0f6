import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lstat } from '../../host/files.js';
import type { CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import {
  forgetCommits,
  listChangedRefs,
  loadCommits,
  saveCommits,
  type CommitRecord,
} from '../../state/commit-record.js';
import { messageOf } from '../../text/errors.js';
import { collectWork } from './collect.js';
import { openGit, readUserRefs } from './git.js';
import { keepLeftovers } from './leftovers.js';
import { receiveLfsObjects } from './lfs.js';
import { receiveDangling, receiveHistory, type PackTransfer } from './receive.js';
import { moveIndex } from './stage.js';
import { isHeadUntouched, updateHead, updateRef, type Landing } from './update.js';

/** An editor's git may hold the index's lock for a moment. */
const INDEX_RETRY_DELAYS_MS = [100, 300, 600];

/**
 * Brings a sandbox's commits into the user's repository, and removes their folder. With an `objection`, they
 * are all kept under sbx's refs. After a failure or a kill the folder stays, and the `retry` command calls this again.
 */
export async function landCommits(
  folder: string,
  host: Host,
  objection?: string,
  retry = `${host.sbx} apply`,
): Promise<CommitNote[]> {
  let record = loadCommits(folder);
  const notes: CommitNote[] = [];
  try {
    record = await collectWork(folder, host);
    if (record) {
      const transfer = { git: openGit(record, folder, host), record, folder, host };
      for await (const step of landInSteps(transfer, objection)) notes.push(...step);
    }
    forgetCommits(folder);
    return notes;
  } catch (error) {
    if (!record) throw error;
    const failure = { outcome: 'failed', keptAt: folder, why: messageOf(error), retry } as const;
    // The record on disk knows whether the refs had landed by then.
    const unlanded = listUnlanded(loadCommits(folder) ?? record, notes);
    return [...notes, ...unlanded.map((each) => ({ ...failure, ...each }))];
  }
}

function listUnlanded(record: CommitRecord, notes: CommitNote[]): Pick<CommitNote, 'ref' | 'tip'>[] {
  const { end } = record;
  const settled = new Set(notes.map(({ ref }) => ref));
  const refs = listChangedRefs(record).filter((ref) => !settled.has(ref));
  if (!end || refs.length === 0) return [{ ref: 'the repository', tip: record.leftovers?.[0]?.id }];
  return refs.map((ref) => ({ ref, tip: end.tips[ref] ?? end.head.commit }));
}

/** Yields the notes of each step, so that those of the earlier ones outlast a failure. */
async function* landInSteps(transfer: PackTransfer, objection?: string): AsyncGenerator<CommitNote[]> {
  const { git, record, folder } = transfer;
  const { start, end = start, leftovers = [], unfinished } = record;
  const user = await readUserRefs(git);
  const refs = listChangedRefs(record).filter((ref) => ref !== 'HEAD');
  const wanted = [...refs.map((ref) => end.tips[ref]), end.head.commit].filter((id) => id !== undefined);
  // What sbx kept from earlier runs has not been accepted, so it is inspected again.
  const accepted = Object.entries(user.tips).filter(([ref]) => !ref.startsWith('refs/sbx/'));
  const known = [
    ...new Set([...accepted.map(([, id]) => id), ...(user.head.commit ? [user.head.commit] : [])]),
  ];
  const types = await receiveHistory(transfer, wanted, known);
  await receiveLfsObjects(git, record, folder);

  const landing: Landing = { git, record, end, user, known, types, objection };
  for (const ref of refs) yield await updateRef(landing, ref);
  yield await updateHead(landing);
  if (isHeadUntouched(landing)) yield await updateIndex(landing);
  if (unfinished) {
    yield [{ ref: unfinished.subject ?? 'HEAD', outcome: 'unfinished', operation: unfinished.operation }];
  }
  // If the rest fails, a later try must leave the refs and the index alone: the user may have changed them by then.
  saveCommits(folder, { ...record, start: end, unfinished: undefined });

  const ids = leftovers.map(({ id }) => id);
  const received = await receiveHistory(transfer, ids, [...known, ...types.keys()]);
  yield await keepLeftovers(
    landing,
    leftovers.filter(({ id }) => received.get(id) === 'commit'),
  );
  await receiveDangling(transfer);
}

async function updateIndex({ git, record, end, user }: Landing): Promise<CommitNote[]> {
  const { start, repository } = record;
  if ([end, user].every(({ head }) => head.commit === start.head.commit)) return [];
  const index = join(repository.gitFolder, 'index');
  for (const delay of INDEX_RETRY_DELAYS_MS) if (lstat(`${index}.lock`)) await sleep(delay);
  try {
    await moveIndex(git, index, start.head.commit, (await readUserRefs(git)).head.commit);
    return [];
  } catch (error) {
    return [{ ref: 'the index', outcome: 'failed', why: messageOf(error), retry: 'git reset' }];
  }
}
