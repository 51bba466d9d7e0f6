import type { CommitNote } from '../../model/commits.js';
import { BRANCHES } from '../../model/repository.js';
import type { Refs } from '../../state/commit-record.js';
import { messageOf } from '../../text/errors.js';
import { shellWord } from '../../text/printable.js';
import {
  deleteRef,
  encodeName,
  isAncestor,
  isSameHead,
  isSamePlace,
  isUtf8Name,
  readUserRefs,
  writeRef,
  type UserRefs,
} from './git.js';
import { inspectCommits } from './inspect.js';
import { recordMove } from './origins.js';
import type { PackTransfer } from './receive.js';

export interface GitSync extends PackTransfer {
  end: Refs;
  /** The user's refs just before the import. */
  user: UserRefs;
  /** The commits that the user had already. */
  known: string[];
  types: Map<string, string>;
  objection?: string;
  /** The sandbox still runs, so what cannot be imported now is left for later and not kept aside. */
  isLive?: boolean;
}

/** Whether the user's HEAD is where the sandbox found it, or where an interrupted import left it. */
function isHeadUntouched({ record: { start }, end, user: { head } }: GitSync): boolean {
  const isAtStart = isSameHead(head, start.head);
  const imported = head.ref ? end.tips[head.ref] : end.head.commit;
  return isAtStart || ([start.head.ref, end.head.ref].includes(head.ref) && head.commit === imported);
}

/** Creates or moves a branch. Anything else is kept under a ref of sbx's own. */
export async function updateRef(sync: GitSync, ref: string): Promise<CommitNote[]> {
  const { git, record, end, user, known, types } = sync;
  const [from, tip] = [user.tips[ref], end.tips[ref]];
  if (tip === from) return [];
  if (!tip) return deleteOwnBranch(sync, ref);
  if (!types.has(tip)) return [{ ref, outcome: 'failed', why: `its object ${tip} is missing.` }];
  const refusal = sync.objection ?? (await findRefusal(sync, ref, tip));
  if (refusal) return keepRef(sync, ref, tip, refusal);
  const { commits, hostRun, objection } = await inspectCommits(git, record, known, tip, from);
  if (objection) return keepRef(sync, ref, tip, objection);
  try {
    const usersTip = record.progress ? record.progress.userTips[ref] : from;
    const oldTip = await keepIfRewritten(sync, ref.slice(BRANCHES.length), usersTip, tip);
    await recordMove(sync, from ?? user.head.commit, tip);
    await writeRef(git, { ref, to: tip, from: from ?? '', reason: `sbx: run ${record.id}` });
    if (!record.progress) return [{ ref, outcome: from ? 'moved' : 'created', commits, hostRun, oldTip }];
    // It may be imported many times, and is reported once, at the end.
    record.progress.landed[ref] = { oldTip: oldTip ?? record.progress.landed[ref]?.oldTip };
    return [];
  } catch (error) {
    return keepRef(sync, ref, tip, messageOf(error));
  }
}

/** A branch that only this run has had goes again. Its commits are among the leftovers. */
async function deleteOwnBranch({ git, record, user }: GitSync, ref: string): Promise<CommitNote[]> {
  const { progress, start } = record;
  const from = user.tips[ref];
  const isOwn = progress?.landed[ref] && !progress.userTips[ref] && from === start.tips[ref];
  if (!from || !isOwn || user.checkedOut.includes(ref)) return [{ ref, outcome: 'not-deleted' }];
  await deleteRef(git, ref, from);
  delete progress.landed[ref];
  return [];
}

/** Keeps the user's tip if the new one does not lead to it, and returns the ref that does so. */
async function keepIfRewritten(
  sync: GitSync,
  name: string,
  usersTip: string | undefined,
  tip: string,
): Promise<string | undefined> {
  if (!usersTip || (await isAncestor(sync.git, usersTip, tip))) return undefined;
  return keepAside(sync, `before/${name}-${usersTip.slice(0, 8)}`, usersTip);
}

/** Commits that the user added do not count if the sandbox's branch has them too. */
async function hasUserMoved({ git, record, user }: GitSync, ref: string, tip: string): Promise<boolean> {
  const [base, theirs] = [record.start.tips[ref], user.tips[ref]];
  if (base === theirs) return false;
  return !(base && theirs && (await isAncestor(git, base, theirs)) && (await isAncestor(git, theirs, tip)));
}

async function findRefusal(sync: GitSync, ref: string, tip: string): Promise<string | undefined> {
  const { record, user, types } = sync;
  if (!ref.startsWith(BRANCHES) || ref in user.symbolic || types.get(tip) !== 'commit') {
    return 'it is not a branch';
  }
  if (await hasUserMoved(sync, ref, tip)) return 'you moved it meanwhile';
  if (ref === user.head.ref) {
    const isExpected = [record.start.head.ref, sync.end.head.ref].includes(ref);
    return isExpected ? undefined : 'you checked it out meanwhile';
  }
  if (user.checkedOut.includes(ref)) return 'another worktree has it checked out';
  // Git would take a branch called origin/main for the remote's.
  const name = ref.slice(BRANCHES.length);
  const isTaken = ['tags', 'remotes'].some((kind) => `refs/${kind}/${name}` in user.tips);
  const misleads = isTaken || /^(-|refs\/|(\w+_)?HEAD$|[0-9a-f]{40,}$)/.test(name);
  return misleads && !user.tips[ref] ? 'its name could be taken for another ref' : undefined;
}

/** Keeps an object under a ref of the run's own, and returns that ref. Its name can always be typed. */
export async function keepAside({ git, record }: GitSync, name: string, id: string): Promise<string> {
  const escapeByte = (byte: string): string => `%${byte.charCodeAt(0).toString(16)}`;
  const typeable = isUtf8Name(name) ? name : encodeName(name).replace(/[%\x80-\xff]/g, escapeByte);
  const ref = `refs/sbx/${record.id}/${typeable}`;
  await writeRef(git, { ref, to: id, reason: `sbx: run ${record.id}` });
  return ref;
}

export async function keepRef(sync: GitSync, ref: string, tip: string, why: string): Promise<CommitNote[]> {
  if (sync.isLive) return [];
  const keptAt = await keepAside(sync, ref.replace(/^refs\//, ''), tip);
  return [{ ref, outcome: 'kept', keptAt, why, take: formatTaking(sync, ref, keptAt) }];
}

/** The files are the sandbox's already, so the branch that they belong to is taken without touching them. */
function formatTaking({ record, user, end }: GitSync, ref: string, keptAt: string): string | undefined {
  const kept = shellWord(keptAt);
  if (ref === 'HEAD') return `git update-ref --no-deref HEAD ${kept} && git reset -q`;
  if (!isUtf8Name(ref) || ref.startsWith('refs/stash')) return undefined;
  const hasDiverged = user.tips[ref] && user.tips[ref] !== record.start.tips[ref];
  if (ref !== user.head.ref) {
    const rescued = `git branch rescued-${end.tips[ref]?.slice(0, 8)} ${kept}`;
    return hasDiverged || user.checkedOut.includes(ref)
      ? rescued
      : `git update-ref ${shellWord(ref)} ${kept}`;
  }
  if (hasDiverged) return `git stash -u && git merge ${kept}`;
  return ref === end.head.ref ? `git reset ${kept}` : `git reset --keep ${kept}`;
}

/** The files are as the sandbox left them, so HEAD follows it to the branch or commit that they belong to. */
export async function updateHead(sync: GitSync): Promise<CommitNote[]> {
  const { git, record, end, user, known, types } = sync;
  const { ref, commit } = end.head;
  if (isSamePlace(record.start.head, end.head) || isSamePlace(user.head, end.head)) return [];
  const refusal = sync.objection ?? (isHeadUntouched(sync) ? undefined : 'you moved it meanwhile');
  // A detached HEAD may be all that holds the user's own commits.
  const usersHead = record.progress?.userHead ?? user.head;
  if (!refusal && !usersHead.ref && usersHead.commit && usersHead.commit === user.head.commit && commit) {
    const isHeld = await git(['for-each-ref', '--count=1', '--contains', usersHead.commit]);
    if (!isHeld && types.has(commit)) await keepIfRewritten(sync, 'HEAD', usersHead.commit, commit);
  }
  const reason = ['-m', `sbx: run ${record.id}`];
  // Git takes HEAD's branch only as an argument, which must be UTF-8. For any other name, HEAD is detached.
  if (ref && isUtf8Name(ref)) {
    const isImported = (await readUserRefs(git)).tips[ref] === commit;
    const why =
      refusal ??
      (isImported && !user.checkedOut.includes(ref)
        ? undefined
        : `${ref} was not copied out, or another worktree has it checked out`);
    if (why) return commit && types.has(commit) ? keepRef(sync, 'HEAD', commit, why) : [];
    if (!commit && user.head.commit) return [];
    if (commit) await recordMove(sync, user.head.commit, commit);
    await git(['symbolic-ref', ...reason, 'HEAD', ref]);
    return record.progress ? [] : [{ ref, outcome: 'switched' }];
  }
  if (!commit || types.get(commit) !== 'commit') return [];
  const from = user.head.ref ? undefined : user.head.commit;
  const { hostRun, objection } = await inspectCommits(git, record, known, commit, from);
  const why = refusal ?? objection;
  if (why) return keepRef(sync, 'HEAD', commit, why);
  await recordMove(sync, user.head.commit, commit);
  await git(['update-ref', '--no-deref', ...reason, 'HEAD', commit]);
  return record.progress ? [] : [{ ref: commit, outcome: 'switched', hostRun }];
}
