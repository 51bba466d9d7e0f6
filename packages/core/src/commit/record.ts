import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, lstat, removeTree } from '../host/files.js';
import { load, store } from '../host/stored.js';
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

export interface CommitRecord {
  /** The run's. It names the refs of what cannot land. */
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
}

/** What became of one ref of the sandbox's. */
export interface CommitNote {
  ref: string;
  outcome: 'created' | 'moved' | 'switched' | 'kept' | 'not-deleted' | 'failed';
  commits?: number;
  /** The ref, or after a failure the folder, that has the work. */
  keptAt?: string;
  /** After a failure: the commit that the sandbox left the ref at. */
  tip?: string;
  why?: string;
  /** Host-run files that its commits change. */
  hostRun?: string[];
}

/** The git folder that the sandbox sees and writes. No git on the host is ever pointed at it. */
export const privateGitOf = (folder: string): string => join(folder, 'git');
/** The sandbox's objects, moved where it cannot reach them. */
export const objectsOf = (folder: string): string => join(folder, 'objects');

const recordIn = (folder: string): string => join(folder, 'commits.json');

export const saveCommits = (folder: string, record: CommitRecord): void => store(recordIn(folder), record);

export const hasCommits = (folder: string): boolean => lstat(recordIn(folder)) !== undefined;

/** The record goes first, so that no part that is left can land. */
export function forgetCommits(folder: string): void {
  rmSync(recordIn(folder), { force: true });
  attempt(() => removeTree(folder));
}

export function loadCommits(folder: string): CommitRecord | undefined {
  if (!hasCommits(folder)) return undefined;
  // A repository with very many refs outgrows what `load` reads.
  return load<CommitRecord>(recordIn(folder)) ?? JSON.parse(readFileSync(recordIn(folder), 'utf8'));
}

/** The refs that the sandbox made, moved or deleted, and HEAD if it went elsewhere. */
export function changedRefs({ start, end = start }: CommitRecord): string[] {
  const names = new Set([...Object.keys(end.tips), ...Object.keys(start.tips)]);
  const refs = [...names].filter(
    (ref) => end.tips[ref] !== start.tips[ref] && !ref.startsWith('refs/remotes/'),
  );
  const hasLeft = end.head.ref !== start.head.ref || (!end.head.ref && end.head.commit !== start.head.commit);
  return hasLeft && !refs.includes(end.head.ref ?? '') ? [...refs, 'HEAD'] : refs;
}
