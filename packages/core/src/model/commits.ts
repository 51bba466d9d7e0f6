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

/** The `ref` of a failure that concerns no single ref. */
export const WHOLE_REPOSITORY = 'the repository';

/** What became of one ref of the sandbox's. */
export interface CommitNote {
  ref: string;
  outcome: 'created' | 'moved' | 'switched' | 'kept' | 'not-deleted' | 'failed' | 'unfinished';
  commits?: number;
  /** For a branch whose history was rewritten: the ref that keeps the tip that the user had. */
  oldTip?: string;
  /** For a kept ref: the command that takes it. For a blocked write: the options that allow it. */
  take?: string;
  /** Where the user signs commits: the command that signs the new ones. */
  sign?: string;
  /** What came back besides refs, or did not. `ref` is then its path or name. */
  part?: 'stash' | 'merge' | 'staged' | 'worktree' | 'submodule' | 'protected-file' | 'blocked-write';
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

/** The version that git has of a protected file, which waits for `sbx apply`. */
export interface WaitingVersion {
  path: string;
  /** As git writes it. Missing if the file is to be deleted. */
  mode?: string;
  content: Uint8Array;
}

export const hasFailure = (notes: CommitNote[]): boolean => notes.some(({ outcome }) => outcome === 'failed');
