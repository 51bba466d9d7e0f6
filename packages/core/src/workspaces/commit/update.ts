import type { CommitNote } from '../../model/commits.js';
import type { CommitRecord, Refs } from '../../state/commit-record.js';
import { messageOf } from '../../text/errors.js';
import { encodeName, isUtf8Name, readUserRefs, writeRef, type Git, type UserRefs } from './git.js';
import { inspectCommits } from './inspect.js';

const BRANCHES = 'refs/heads/';

export interface Landing {
  git: Git;
  record: CommitRecord;
  end: Refs;
  /** The user's refs just before landing. */
  user: UserRefs;
  /** The commits that the user had already. */
  known: string[];
  types: Map<string, string>;
  objection?: string;
}

/** Whether the user's HEAD is where the sandbox found it, or where an interrupted landing left it. */
export function isHeadUntouched({ record: { start }, end, user: { head } }: Landing): boolean {
  const isAtStart = head.ref === start.head.ref && head.commit === start.head.commit;
  const landed = head.ref ? end.tips[head.ref] : end.head.commit;
  return isAtStart || ([start.head.ref, end.head.ref].includes(head.ref) && head.commit === landed);
}

/** Creates a branch or moves it forward. Anything else is kept under a ref of sbx's own. */
export async function updateRef(landing: Landing, ref: string): Promise<CommitNote[]> {
  const { git, record, end, user, known, types } = landing;
  const [from, tip] = [user.tips[ref], end.tips[ref]];
  if (tip === from) return [];
  if (!tip) return [{ ref, outcome: 'not-deleted' }];
  if (!types.has(tip)) return [{ ref, outcome: 'failed', why: `its object ${tip} is missing.` }];
  const refusal = landing.objection ?? findRefusal(landing, ref, tip);
  if (refusal) return keepRef(landing, ref, tip, refusal);
  const { commits, hostRun, objection } = await inspectCommits(git, record, known, tip, from);
  if (objection) return keepRef(landing, ref, tip, objection);
  try {
    await writeRef(git, { ref, to: tip, from: from ?? '', reason: `sbx: run ${record.id}` });
    return [{ ref, outcome: from ? 'moved' : 'created', commits, hostRun }];
  } catch (error) {
    return keepRef(landing, ref, tip, messageOf(error));
  }
}

function findRefusal(landing: Landing, ref: string, tip: string): string | undefined {
  const { record, user, types } = landing;
  if (!ref.startsWith(BRANCHES) || ref in user.symbolic || types.get(tip) !== 'commit') {
    return 'it is not a branch';
  }
  if (user.tips[ref] !== record.start.tips[ref]) return 'you moved it meanwhile';
  if (ref === user.head.ref) return isHeadUntouched(landing) ? undefined : 'you checked it out meanwhile';
  if (user.checkedOut.includes(ref)) return 'another worktree has it checked out';
  // Git would take a branch called origin/main for the remote's.
  const name = ref.slice(BRANCHES.length);
  const isTaken = ['tags', 'remotes'].some((kind) => `refs/${kind}/${name}` in user.tips);
  const misleads = isTaken || /^(-|refs\/|(\w+_)?HEAD$|[0-9a-f]{40,}$)/.test(name);
  return misleads && !user.tips[ref] ? 'its name could be taken for another ref' : undefined;
}

/** Keeps an object under a ref of the run's own, and returns that ref. Its name can always be typed. */
export async function keepAside({ git, record }: Landing, name: string, id: string): Promise<string> {
  const escapeByte = (byte: string): string => `%${byte.charCodeAt(0).toString(16)}`;
  const typeable = isUtf8Name(name) ? name : encodeName(name).replace(/[%\x80-\xff]/g, escapeByte);
  const ref = `refs/sbx/${record.id}/${typeable}`;
  await writeRef(git, { ref, to: id, reason: `sbx: run ${record.id}` });
  return ref;
}

async function keepRef(landing: Landing, ref: string, tip: string, why: string): Promise<CommitNote[]> {
  const keptAt = await keepAside(landing, ref.replace(/^refs\//, ''), tip);
  return [{ ref, outcome: 'kept', keptAt, why }];
}

/** The files are as the sandbox left them, so HEAD follows it to the branch or commit that they belong to. */
export async function updateHead(landing: Landing): Promise<CommitNote[]> {
  const { git, record, end, user, known, types } = landing;
  const { ref, commit } = end.head;
  const isThere = (head: Refs['head']): boolean =>
    head.ref === ref && (ref !== undefined || head.commit === commit);
  if (isThere(record.start.head) || isThere(user.head)) return [];
  const refusal = landing.objection ?? (isHeadUntouched(landing) ? undefined : 'you moved it meanwhile');
  const reason = ['-m', `sbx: run ${record.id}`];
  // Git takes HEAD's branch only as an argument, which must be UTF-8. For any other name, HEAD is detached.
  if (ref && isUtf8Name(ref)) {
    const hasLanded = (await readUserRefs(git)).tips[ref] === commit;
    const why =
      refusal ??
      (hasLanded && !user.checkedOut.includes(ref)
        ? undefined
        : `${ref} did not land, or another worktree has it checked out`);
    if (why) return commit && types.has(commit) ? keepRef(landing, 'HEAD', commit, why) : [];
    if (!commit && user.head.commit) return [];
    await git(['symbolic-ref', ...reason, 'HEAD', ref]);
    return [{ ref, outcome: 'switched' }];
  }
  if (!commit || types.get(commit) !== 'commit') return [];
  // A detached HEAD may be all that holds the user's own commits.
  const from = user.head.ref ? undefined : user.head.commit;
  const { hostRun, objection } = await inspectCommits(git, record, known, commit, from);
  const why = refusal ?? objection;
  if (why) return keepRef(landing, 'HEAD', commit, why);
  await git(['update-ref', '--no-deref', ...reason, 'HEAD', commit]);
  return [{ ref: commit, outcome: 'switched', hostRun }];
}
