import type { Explanation, Reason, Usage } from '@sbx/egress';
import { SbxError } from '../text/errors.js';
import type { CommitNote } from './commits.js';
import type { HostRunChange } from './host-run.js';
import type { PushNote } from './push.js';

export interface RunResult extends Ending {
  id: string;
  /** Refusals and failed connections, without those that the preset or a deny rule expects. */
  refusals: Refusal[];
  changes: HostRunChange[];
  /** With `review`: all that waits to be applied, from earlier runs too. */
  pending?: PendingSummary;
  /** With `git: 'commit'` and no review: what became of each ref that the sandbox changed. */
  commits?: CommitNote[];
  /** With `git: 'push'`: every ref that the sandbox tried to push. */
  pushes?: PushNote[];
  /** The model traffic that sbx could read. */
  usage?: Usage;
  /** The limit at which a model request was refused. */
  budgetSpent?: 'maxTokens' | 'maxRequests';
  logFile: string;
  stdout?: string;
  stderr?: string;
}

/** What waits for `sbx apply`. */
export interface PendingSummary {
  new: number;
  changed: number;
  deleted: number;
  /** Changes to files that git ignores, which the other counts leave out. */
  ignored: number;
  hostRun: { path: string; why: string }[];
  /** Refs with commits that are held back. */
  refs: string[];
  /** The project's new path, if it was renamed during the run. */
  movedTo?: string;
}

/** One target that was refused or could not be reached, however often. */
export interface Refusal extends Explanation {
  action: 'deny' | 'error';
  reason: Reason;
  count: number;
}

export interface Ending {
  /** The command's, 128+n after a signal, 124 after the timeout, or 125 after a failure. */
  status: number;
  timedOut?: boolean;
  /** Set when sbx had to end the run. */
  failure?: SbxError;
}
