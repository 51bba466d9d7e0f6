import type { HostRunChange } from '../project/changes.js';
import type { Refusal } from './refusals.js';
import type { Ending } from './supervise.js';

export interface RunResult extends Ending {
  id: string;
  /** Refusals and failed connections, without those that the preset or a deny rule expects. */
  refusals: Refusal[];
  changes: HostRunChange[];
  logFile: string;
  stdout?: string;
  stderr?: string;
}
