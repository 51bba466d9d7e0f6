import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { lstat } from '../../host/files.js';
import type { CommitNote } from '../../model/commits.js';
import { BRANCHES } from '../../model/repository.js';
import {
  listChangedRefs,
  saveCommits,
  type Checkout,
  type CommitRecord,
  type Head,
  type PrivateState,
  type Refs,
} from '../../state/commit-record.js';
import { messageOf } from '../../text/errors.js';
import { viewCheckout } from './checkouts.js';
import { isSameHead, isSamePlace, readUserRefs, type UserRefs } from './git.js';
import { importIndex } from './import-index.js';
import { listReferenced } from './leftovers.js';
import { receiveLfsObjects } from './lfs.js';
import { importOperation } from './operations.js';
import { recordMade } from './origins.js';
import { receiveHistory, type PackTransfer } from './receive.js';
import { moveIndex } from './stage.js';
import { importStashes } from './stashes.js';
import { updateHead, updateRef, type GitSync } from './update.js';

// One step from the sandbox to the user, during a run or after it. `record.start` is what both last had, so
// whichever side differs from it has made a change.

/** An editor's git may hold the index's lock for a moment. */
const INDEX_RETRY_DELAYS_MS = [100, 300, 600];

/** Receives the objects that the sandbox's refs lead to. */
export async function beginSync(transfer: PackTransfer, end: Refs, state?: PrivateState): Promise<GitSync> {
  const { git, record, folder } = transfer;
  const user = await readUserRefs(git);
  noteInterrupted(record, user);
  const changed = listChangedRefs({ ...record, end }).flatMap((ref) => end.tips[ref] ?? []);
  const shared = new Set(record.start.stashes?.map(({ id }) => id));
  const stashes = end.stashes?.filter(({ id }) => !shared.has(id));
  const merged = Object.values(state?.operations ?? {}).flatMap(({ merge }) => merge?.heads ?? []);
  const wanted = [...new Set([...changed, ...merged, ...listReferenced({ ...end, tips: {}, stashes })])];
  // What sbx kept from earlier runs has not been accepted, so it is inspected again.
  const accepted = Object.entries(user.tips).filter(([ref]) => !ref.startsWith('refs/sbx/'));
  const known = [
    ...new Set([...accepted.map(([, id]) => id), ...(user.head.commit ? [user.head.commit] : [])]),
  ];
  const types = await receiveHistory(transfer, wanted, known);
  await receiveLfsObjects(git, record, folder);
  const sync = { ...transfer, end, user, known, types };
  await recordMade(
    sync,
    wanted.filter((id) => types.get(id) === 'commit' && !known.includes(id)),
  );
  return sync;
}

/** A kill may have come after some refs were written and before the record was. */
function noteInterrupted(record: CommitRecord, user: UserRefs): void {
  const { progress, start } = record;
  if (!progress?.pending) return;
  for (const [ref, tip] of Object.entries(progress.pending.tips)) {
    if (ref.startsWith(BRANCHES) && tip === user.tips[ref] && tip !== start.tips[ref]) {
      progress.landed[ref] ??= {};
    }
  }
  advanceBase(record, progress.pending, user);
}

/** Imports branches, HEADs, indexes and stashes. Each step adds to `notes`, so that they outlast a later failure. */
export async function importRefs(
  sync: GitSync,
  state?: PrivateState,
  notes: CommitNote[] = [],
): Promise<void> {
  const { git, record, folder, end } = sync;
  const [own, ...others] = record.checkouts ?? [];
  const views = await Promise.all(others.map((checkout) => viewCheckout(sync, checkout)));
  // These worktrees' indexes follow too, so their branches may move.
  const sharedBranches = views.map(({ record: { start } }) => start.head.ref);
  const checkedOut = sync.user.checkedOut.filter((ref) => !sharedBranches.includes(ref));
  const refs = listChangedRefs({ ...record, end }).filter((ref) => ref !== 'HEAD');
  if (record.progress) {
    record.progress.pending = end;
    saveCommits(folder, record);
  }
  const onBranches = { ...sync, user: { ...sync.user, checkedOut } };
  for (const ref of refs.filter((each) => end.tips[each])) notes.push(...(await updateRef(onBranches, ref)));
  notes.push(...(await importCheckout(sync, own, state)));
  for (const [index, view] of views.entries()) {
    const checkout = others[index] as Checkout;
    notes.push(...(await importCheckout(view, checkout, state)));
    const { head } = await readUserRefs(view.git);
    if (record.start.heads && isSameHead(head, view.end.head)) record.start.heads[checkout.gitFolder] = head;
  }
  // A branch can go only once HEAD has left it.
  const user = await readUserRefs(git);
  const deleted = refs.filter((ref) => !end.tips[ref]);
  for (const ref of deleted) notes.push(...(await updateRef({ ...sync, user }, ref)));
  notes.push(...(await importStashes(sync)));
  if (!record.progress) return;
  advanceBase(record, end, deleted.length > 0 ? await readUserRefs(git) : user);
  record.progress.pending = undefined;
  saveCommits(folder, record);
}

async function importCheckout(
  sync: GitSync,
  checkout?: Checkout,
  state?: PrivateState,
): Promise<CommitNote[]> {
  const { git, record, end, user, isLive } = sync;
  const notes = await updateHead(sync);
  const { head } = await readUserRefs(git);
  const index = join(record.repository.gitFolder, 'index');
  // If only the user has added commits, what the sandbox staged still applies.
  const isBehind = isSameHead(end.head, record.start.head) && isSamePlace(head, end.head);
  const isInStep = !sync.objection && (isSameHead(head, end.head) || isBehind);
  const from = findIndexedCommit(sync, head);
  if (!(checkout && isInStep) && from === head.commit) return notes;
  for (const delay of INDEX_RETRY_DELAYS_MS) if (lstat(`${index}.lock`)) await sleep(delay);
  try {
    if (!checkout || !isInStep) {
      await moveIndex(git, index, from, head.commit);
      return notes;
    }
    notes.push(...(await importIndex(sync, checkout, head.commit !== user.head.commit)));
    return [...notes, ...(await importOperation(sync, checkout, state?.operations[checkout.gitFolder]))];
  } catch (error) {
    if (isLive) throw error;
    return [...notes, { ref: 'the index', outcome: 'failed', why: messageOf(error), retry: 'git reset' }];
  }
}

/** The commit that the user's index belongs to. An interrupted import may have moved HEAD and not the index. */
function findIndexedCommit({ record, end, user }: GitSync, now: Head): string | undefined {
  const wasInterrupted = !record.progress && isSameHead(now, end.head);
  return wasInterrupted ? record.start.head.commit : user.head.commit;
}

/** Notes each ref on which the two sides agree. */
function advanceBase({ start }: CommitRecord, sandbox: Refs, user: UserRefs): void {
  for (const ref of new Set([...Object.keys(start.tips), ...Object.keys(sandbox.tips)])) {
    const tip = sandbox.tips[ref];
    if (tip !== user.tips[ref]) continue;
    if (tip) start.tips[ref] = tip;
    else delete start.tips[ref];
  }
  const place = isSamePlace(sandbox.head, user.head) ? user.head : start.head;
  start.head = place.ref ? { ref: place.ref, commit: start.tips[place.ref] } : place;
}
