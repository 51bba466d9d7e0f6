import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { lstat, removeTree } from '../host/files.js';
import type { Leftover, Unfinished } from '../model/commits.js';
import type { HostRunFile } from '../model/host-run.js';
import type { Repository } from '../model/repository.js';
import { attempt, SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { loadState, saveState } from './stored.js';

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

/** Where a review's folder holds its commits. */
export const heldCommitsOf = (reviewFolder: string): string => join(reviewFolder, 'commits');
/** The git folder that the sandbox sees and writes. No git on the host is ever pointed at it. */
export const privateGitOf = (folder: string): string => join(folder, 'git');
/** The sandbox's objects, moved where it cannot reach them. */
export const objectsOf = (folder: string): string => join(folder, 'objects');

const recordIn = (folder: string): string => join(folder, 'commits.json');

export const saveCommits = (folder: string, record: CommitRecord): void =>
  saveState(recordIn(folder), record);

export const hasCommits = (folder: string): boolean => lstat(recordIn(folder)) !== undefined;

/** Deletes the record first, so that a half-deleted folder is never landed. */
export function forgetCommits(folder: string): void {
  rmSync(recordIn(folder), { force: true });
  attempt(() => removeTree(folder));
}

export function loadCommits(folder: string): CommitRecord | undefined {
  if (!hasCommits(folder)) return undefined;
  const record = loadState<CommitRecord>(recordIn(folder));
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
