import { rmSync } from 'node:fs';
import { join, relative } from 'node:path';
import { lstat, removeTree } from '../host/files.js';
import type { Leftover, Unfinished } from '../model/commits.js';
import type { HostRunFile } from '../model/host-run.js';
import { isWithin } from '../model/paths.js';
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
  /** The HEADs of other worktrees, by `Checkout.gitFolder`. */
  heads?: Record<string, Head>;
  /** Oldest first. */
  stashes?: Stash[];
}

export interface Stash {
  id: string;
  /** One character for each byte. */
  message: string;
}

/** A work tree whose HEAD, index and unfinished operation the user and the sandbox share. */
export interface Checkout {
  /** Relative to the common folder. */
  gitFolder: string;
  /** Relative to the project, and empty for the project itself. */
  path: string;
  /** Protected and hidden paths, which git inside leaves alone, relative to the work tree. */
  skipped: string[];
  /** The files among them that had uncommitted changes, which git inside must see. */
  unskipped: string[];
  /** A digest of the operation that both sides last had in progress. Empty for none. */
  operation: string;
}

/** The merge, rebase, cherry-pick or revert that the sandbox has in progress. */
export interface OperationState {
  digest: string;
  merge?: { heads: string[]; message: string; isNoFastForward: boolean };
}

/** A submodule's git folder that the sandbox made. */
export interface FetchedModule {
  /** Relative to the common folder. */
  gitFolder: string;
  refs: Refs;
  shallow: string[];
}

/** What the sandbox's git folder holds besides refs, objects and indexes. None of it has been checked. */
export interface PrivateState {
  /** By `Checkout.gitFolder`. */
  operations: Record<string, OperationState>;
  /** The settings `branch.NAME.remote` and `branch.NAME.merge`. */
  upstreams?: Record<string, string>;
  /** Worktrees that it added in the project. */
  worktrees?: Pick<Checkout, 'gitFolder' | 'path'>[];
  modules?: FetchedModule[];
}

/** What a run has done to the user's repository so far. */
export interface Progress {
  /** The user's refs as the user last left them, at the start or by a later change. */
  userTips: Refs['tips'];
  userHead: Head;
  /** The tips of the user's local branches at the start. */
  branches: string[];
  upstreams: Record<string, string>;
  /** Branches that were imported, each with the ref that keeps the user's tip if it was rewritten. */
  landed: Record<string, { oldTip?: string }>;
  /** The commits that the sandbox made and that have been received. */
  made?: string[];
  /** The ids of the sandbox's stashes that are in the user's list. */
  stashes: string[];
  /** The refs that were being imported, for the next try after a kill. */
  pending?: Refs;
}

export interface CommitRecord {
  /** The run's id. What cannot be imported is kept under `refs/sbx/ID`. */
  id: string;
  project: string;
  repository: Repository;
  /** Paths whose real content the sandbox did not see. */
  hidden: string[];
  hostRunFiles: HostRunFile[];
  /** The refs that both sides last had: the user's at the start, and what was exchanged since. */
  start: Refs;
  /** The sandbox's refs at its end. Missing until they are collected. */
  end?: Refs;
  leftovers?: Leftover[];
  unfinished?: Unfinished;
  /** The protected paths at which a git command inside failed. */
  blocked?: string[];
  /** The project's own comes first. This and the next two are missing in what earlier releases stored. */
  checkouts?: Checkout[];
  progress?: Progress;
  state?: PrivateState;
}

/** The same record, for a project that is now at another path. */
export function repointRecord(record: CommitRecord, to: string): CommitRecord {
  const from = record.project;
  const repoint = (path: string): string => (isWithin(path, from) ? join(to, relative(from, path)) : path);
  const { workTree, gitFolder, commonFolder, alternates } = record.repository;
  const repository = {
    workTree: workTree && repoint(workTree),
    gitFolder: repoint(gitFolder),
    commonFolder: repoint(commonFolder),
    alternates: alternates.map(repoint),
  };
  return { ...record, project: to, repository };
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

/** Deletes the record first, so that a half-deleted folder is never imported. */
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
    (ref) => end.tips[ref] !== start.tips[ref] && !/^refs\/(remotes|bisect|rewritten)\//.test(ref),
  );
  const hasLeft = end.head.ref !== start.head.ref || (!end.head.ref && end.head.commit !== start.head.commit);
  return hasLeft && !refs.includes(end.head.ref ?? '') ? [...refs, 'HEAD'] : refs;
}

const listExtras = ({ stashes = [], heads = {} }: Refs): string => JSON.stringify([stashes, heads]);

/** The names of what a review holds. Work that no ref leads to counts as HEAD's. */
export function listHeldWork(record: CommitRecord): string[] {
  const refs = listChangedRefs(record);
  const { start, end = start, leftovers, unfinished, state } = record;
  const hasOtherWork =
    Boolean(leftovers?.length || unfinished || state?.worktrees?.length || state?.modules?.length) ||
    listExtras(start) !== listExtras(end);
  return refs.length === 0 && hasOtherWork ? ['HEAD'] : refs;
}
