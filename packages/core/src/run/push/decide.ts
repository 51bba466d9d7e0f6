import { BRANCHES } from '../../model/repository.js';

/** What a remote has, as `git ls-remote` lists it. */
export interface RemoteRefs {
  tips: Map<string, string>;
  /** The target of each symbolic ref, `HEAD` among them. */
  symbolic: Map<string, string>;
  /** What each annotated tag points at. */
  peeled: Map<string, string>;
}

/** A missing id stands for a ref that does not exist. */
export interface RefUpdate {
  ref: string;
  from?: string;
  to?: string;
}

export interface PushRights {
  /** The branch that the run began on. */
  startBranch?: string;
  /** All of the user's refs at the start. */
  startRefs: ReadonlyMap<string, string>;
  /** The branches that this run has created on this remote. */
  created: ReadonlySet<string>;
}

/** Why this ref may not be pushed, whatever its commits are. */
export function findRefusal(
  { ref, from, to }: RefUpdate,
  remote: RemoteRefs,
  { startBranch, startRefs, created }: PushRights,
): string | undefined {
  if (!ref.startsWith(BRANCHES)) return 'only branches can be pushed, not tags or other refs';
  if (!to) return 'a branch cannot be deleted';
  const defaultBranch = remote.symbolic.get('HEAD');
  if (remote.tips.size === 0) {
    return 'the remote is empty, so this branch would become its default. Make the first push outside the sandbox';
  }
  if (!defaultBranch) {
    return 'the remote names no default branch, so this one could become it. Set one there, or push outside the sandbox';
  }
  if (ref === defaultBranch) return "it is the remote's default branch. Push a new branch";
  if (remote.symbolic.has(ref)) return 'on the remote it is another name for a branch';
  if (from !== remote.tips.get(ref)) return 'it has moved on the remote. Fetch first';
  if (ref === startBranch || created.has(ref)) return undefined;
  if (remote.tips.has(ref)) return 'the remote already has it, and the run did not begin on it';
  if (startRefs.has(ref)) return 'the run neither began on it nor made it';
  const name = ref.slice(BRANCHES.length);
  const isAmbiguous =
    remote.tips.has(`refs/tags/${name}`) || /^(HEAD$|(refs|heads|tags|remotes)\/|[\da-f]{40,}$)/.test(name);
  return isAmbiguous ? 'its name could be taken for a tag, a commit or another ref' : undefined;
}

export function parseRemoteRefs(listing: string): RemoteRefs {
  const refs: RemoteRefs = { tips: new Map(), symbolic: new Map(), peeled: new Map() };
  for (const line of listing.split('\n').filter(Boolean)) {
    const [value = '', name = ''] = line.split('\t');
    if (value.startsWith('ref: ')) refs.symbolic.set(name, value.slice('ref: '.length));
    else if (name.endsWith('^{}')) refs.peeled.set(name.slice(0, -'^{}'.length), value);
    else refs.tips.set(name, value);
  }
  return refs;
}
