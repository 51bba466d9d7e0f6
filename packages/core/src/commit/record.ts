import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { SbxError } from '../errors.js';
import { attempt, lstat, removeTree } from '../host/files.js';
import { load, store } from '../host/stored.js';
import { quoted } from '../text/printable.js';
import type { Repository } from '../project/git-layout.js';
import type { HostRunFile } from '../project/host-run-files.js';

export interface Head {
  /** Missing when HEAD is detached. */
  ref?: string;
  /** Missing on a branch with no commit yet. */
  commit?: string;
}

export interface Refs {
  head: Head;
  /** Object ids by full name. */
  tips: Record<string, string>;
}

/** A commit that the sandbox made and that none of its refs leads to. */
export interface Leftover {
  id: string;
  /** `replaced` by an amend or a rebase; `abandoned` by a reset, a checkout or the deletion of a branch. */
  kind: 'autostash' | 'worktree' | 'replaced' | 'abandoned';
}

export interface Unfinished {
  operation: 'merge' | 'rebase' | 'cherry-pick' | 'revert';
  /** The branch or commit that was being rebased, or the commit that was being merged, picked or reverted. */
  subject?: string;
  /** Where HEAD was when the run ended. */
  head?: string;
}

export interface CommitRecord {
  /** The run's id. What cannot land is kept under `refs/sbx/ID`. */
  id: string;
  project: string;
  repository: Repository;
  /** Paths whose real content the sandbox did not see. */
  hidden: string[];
  hostRunFiles: HostRunFile[];
  /** The user's refs that the sandbox started from. */
  start: Refs;
  /** The sandbox's refs at its end. Missing until they are collected. */
  end?: Refs;
  leftovers?: Leftover[];
  unfinished?: Unfinished;
}

/** What became of one ref of the sandbox's. */
export interface CommitNote {
  ref: string;
  outcome: 'created' | 'moved' | 'switched' | 'kept' | 'not-deleted' | 'failed' | 'unfinished';
  commits?: number;
  /** The ref, or after a failure the folder, that has the work. */
  keptAt?: string;
  /** After a failure: the commit that the sandbox left the ref at. */
  tip?: string;
  why?: string;
  /** After a failure: the command that tries again. */
  retry?: string;
  /** For a kept commit that no ref led to: how it was left. `ref` is then its id. */
  leftover?: Leftover['kind'];
  /** What the run ended in the middle of. `ref` is then what it was applied to. */
  operation?: Unfinished['operation'];
  /** Host-run files that its commits change. */
  hostRun?: string[];
}

export const hasFailure = (notes: CommitNote[]): boolean => notes.some(({ outcome }) => outcome === 'failed');

/** Where a review's folder holds its commits. */
export const heldCommitsOf = (reviewFolder: string): string => join(reviewFolder, 'commits');
/** The git folder that the sandbox sees and writes. No git on the host is ever pointed at it. */
export const privateGitOf = (folder: string): string => join(folder, 'git');
/** The sandbox's objects, moved where it cannot reach them. */
export const objectsOf = (folder: string): string => join(folder, 'objects');

const recordIn = (folder: string): string => join(folder, 'commits.json');

export const saveCommits = (folder: string, record: CommitRecord): void => store(recordIn(folder), record);

export const hasCommits = (folder: string): boolean => lstat(recordIn(folder)) !== undefined;

/** Deletes the record first, so that a half-deleted folder is never landed. */
export function forgetCommits(folder: string): void {
  rmSync(recordIn(folder), { force: true });
  attempt(() => removeTree(folder));
}

export function loadCommits(folder: string): CommitRecord | undefined {
  if (!hasCommits(folder)) return undefined;
  const record = load<CommitRecord>(recordIn(folder));
  if (record) return record;
  const advice = 'Copy what you need from the git folder beside it, then delete both.';
  throw new SbxError('setup-failed', `${quoted(recordIn(folder))} is damaged. ${advice}`);
}

/** The refs that the sandbox made, moved or deleted, and HEAD if it went elsewhere. */
export function listChangedRefs({ start, end = start }: CommitRecord): string[] {
  const names = new Set([...Object.keys(end.tips), ...Object.keys(start.tips)]);
  const refs = [...names].filter(
    (ref) => end.tips[ref] !== start.tips[ref] && !ref.startsWith('refs/remotes/'),
  );
  const hasLeft = end.head.ref !== start.head.ref || (!end.head.ref && end.head.commit !== start.head.commit);
  return hasLeft && !refs.includes(end.head.ref ?? '') ? [...refs, 'HEAD'] : refs;
}

/** The names of what a review holds. Work that no ref leads to counts as HEAD's. */
export function listHeldWork(record: CommitRecord): string[] {
  const refs = listChangedRefs(record);
  const hasOtherWork = Boolean(record.leftovers?.length || record.unfinished);
  return refs.length === 0 && hasOtherWork ? ['HEAD'] : refs;
}
