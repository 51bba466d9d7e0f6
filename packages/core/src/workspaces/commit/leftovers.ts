import type { CommitNote, Leftover } from '../../model/commits.js';
import type { Refs } from '../../state/commit-record.js';
import { borrowCollected, formatRange, listCollected, splitLines, writeRef, type Git } from './git.js';
import { keepAside, type GitSync } from './update.js';

// Commits that no ref leads to, which plain git would still have.

/** Its reflog holds what amends and rebases replaced. Those expire as in plain git, and `git log --all` omits them. */
const REPLACED_REF = 'refs/sbx/replaced';
/** A commit that was found in several places counts as the last of these. */
const KINDS: Leftover['kind'][] = ['abandoned', 'replaced', 'worktree', 'autostash'];

export const listReferenced = ({ tips, head, heads = {}, stashes = [] }: Refs): string[] => [
  ...Object.values(tips),
  ...[head, ...Object.values(heads)].flatMap(({ commit }) => commit ?? []),
  ...stashes.map(({ id }) => id),
];

/** Picks the fewest of the candidates that keep all the commits that the sandbox made and its refs do not lead to. */
export async function selectLeftovers(
  git: Git,
  folder: string,
  candidates: Leftover[],
  end: Refs,
  usersBranches: string[] = [],
): Promise<Leftover[]> {
  const referenced = listReferenced(end);
  const safe = new Set([...referenced, ...usersBranches]);
  if (candidates.every(({ id, kind }) => kind !== 'autostash' && (safe.has(id) || /^0+$/.test(id)))) {
    return [];
  }
  const written = await listCollected(git, folder);
  const byId = new Map<string, Leftover>();
  for (const kind of KINDS) {
    for (const candidate of candidates.filter((each) => each.kind === kind)) {
      if (kind === 'autostash' || written.get(candidate.id) === 'commit') byId.set(candidate.id, candidate);
    }
  }
  if (byId.size === 0) return [];
  const listing = await git(
    ['rev-list', '--ignore-missing', '--parents', '--stdin'],
    formatRange([...byId.keys()], referenced),
    borrowCollected(folder),
  ).catch(() => undefined);
  // With a damaged history, keep them all. The import then reports the damage.
  if (listing === undefined) return [...byId.values()];
  const rows = splitLines(listing).map((line) => line.split(' '));
  const unreferenced = new Set(rows.map(([id]) => id));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  return [...byId.values()].filter(({ id }) => unreferenced.has(id) && !parents.has(id));
}

/** Keeps leftovers whose objects have been received. Replaced commits get no note. */
export async function keepLeftovers(sync: GitSync, leftovers: Leftover[]): Promise<CommitNote[]> {
  const notes: CommitNote[] = [];
  for (const { id, kind } of leftovers.filter((each) => each.kind !== 'replaced')) {
    const keptAt = await keepAside(sync, `${kind}/${id.slice(0, 8)}`, id);
    notes.push({ ref: id, outcome: 'kept', keptAt, leftover: kind });
  }
  await logReplaced(
    sync,
    leftovers.filter(({ kind }) => kind === 'replaced'),
  );
  return notes;
}

export async function logReplaced(
  { git, record, end, types }: GitSync,
  replaced: { id: string }[],
): Promise<void> {
  if (replaced.length === 0) return;
  const logging: Git = (args, input) => git(['-c', 'core.logAllRefUpdates=always', ...args], input);
  for (const { id } of replaced) {
    await writeRef(logging, { ref: REPLACED_REF, to: id, reason: `replaced in run ${record.id}` });
  }
  const { commit } = end.head;
  if (commit && types.has(commit)) {
    await writeRef(logging, { ref: REPLACED_REF, to: commit, reason: `end of run ${record.id}` });
  }
}
