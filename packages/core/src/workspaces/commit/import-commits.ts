import { WHOLE_REPOSITORY, type CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import {
  forgetCommits,
  listChangedRefs,
  loadCommits,
  saveCommits,
  type CommitRecord,
} from '../../state/commit-record.js';
import { messageOf } from '../../text/errors.js';
import { noteBlockedWrites } from './blocked-writes.js';
import { collectWork } from './collect.js';
import { beginSync, importRefs } from './exchange.js';
import { openGit, rememberHistory } from './git.js';
import { keepLeftovers } from './leftovers.js';
import { recordMade } from './origins.js';
import { finishFollowing } from './protected-files.js';
import { receiveDangling, receiveHistory, type PackTransfer } from './receive.js';
import { rebuildModules } from './submodules.js';
import { summariseImported } from './summary.js';
import { importUpstreams } from './upstreams.js';
import { rebuildWorktrees } from './worktrees.js';

/**
 * Brings a sandbox's commits into the user's repository, and removes their folder. With an `objection`, they
 * are all kept under sbx's refs. After a failure or a kill the folder stays, and the `retry` command calls this again.
 */
export async function importCommits(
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
      const transfer = { git: rememberHistory(openGit(record, folder, host)), record, folder, host };
      for await (const step of importInSteps(transfer, objection)) notes.push(...step);
    }
    forgetCommits(folder);
    return notes;
  } catch (error) {
    if (!record) throw error;
    const failure = { outcome: 'failed', keptAt: folder, why: messageOf(error), retry } as const;
    // The record on disk knows whether the refs had been imported by then.
    const notImported = listNotImported(loadCommits(folder) ?? record, notes);
    return [...notes, ...notImported.map((each) => ({ ...failure, ...each }))];
  }
}

function listNotImported(record: CommitRecord, notes: CommitNote[]): Pick<CommitNote, 'ref' | 'tip'>[] {
  const { end } = record;
  const settled = new Set(notes.map(({ ref }) => ref));
  const refs = listChangedRefs(record).filter((ref) => !settled.has(ref));
  if (!end || refs.length === 0) return [{ ref: WHOLE_REPOSITORY, tip: record.leftovers?.[0]?.id }];
  return refs.map((ref) => ({ ref, tip: end.tips[ref] ?? end.head.commit }));
}

/** Yields the notes of each step, so that those of the earlier ones outlast a failure. */
async function* importInSteps(transfer: PackTransfer, objection?: string): AsyncGenerator<CommitNote[]> {
  const { record, folder } = transfer;
  const { end = record.start, leftovers = [] } = record;
  const sync = { ...(await beginSync(transfer, end, record.state)), objection };
  const others: CommitNote[] = [];
  try {
    await importRefs(sync, record.state, others);
  } finally {
    yield [...(await summariseImported(sync)), ...others];
  }
  if (!objection) await importUpstreams(sync);
  yield await rebuildWorktrees(sync);
  if (!objection) yield await rebuildModules(sync);
  yield await finishFollowing(sync);
  yield noteBlockedWrites(record, transfer.host);
  const { unfinished } = record;
  if (unfinished) {
    yield [{ ref: unfinished.subject ?? 'HEAD', outcome: 'unfinished', operation: unfinished.operation }];
  }
  // If the rest fails, a later try must leave the refs and the index alone: the user may have changed them by then.
  const settled = {
    blocked: undefined,
    unfinished: undefined,
    checkouts: undefined,
    progress: undefined,
    state: undefined,
  };
  saveCommits(folder, { ...record, ...settled, start: end });

  const ids = leftovers.map(({ id }) => id);
  const known = [...sync.known, ...sync.types.keys()];
  const received = await receiveHistory(transfer, ids, known);
  const commits = leftovers.filter(({ id }) => received.get(id) === 'commit');
  await recordMade(
    sync,
    commits.map(({ id }) => id),
  );
  yield await keepLeftovers(sync, commits);
  await receiveDangling(transfer);
}
