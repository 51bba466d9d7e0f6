import type { CommitNote } from '../commit/record.js';
import type { HostRunChange } from '../project/changes.js';
import type { PendingSummary } from '../review/summary.js';
import type { Refusal } from './refusals.js';
import type { Ending } from './supervise.js';

export interface RunResult extends Ending {
  id: string;
  /** Refusals and failed connections, without those that the preset or a deny rule expects. */
  refusals: Refusal[];
  changes: HostRunChange[];
  /** With `review`: all that waits to be applied, from earlier runs too. */
  pending?: PendingSummary;
  /** With `git: 'commit'` and no review: what became of each ref that the sandbox changed. */
  commits?: CommitNote[];
  logFile: string;
  stdout?: string;
  stderr?: string;
}
