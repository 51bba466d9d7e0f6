import type { HostRunChange } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import type { Plan } from '../model/plan.js';
import type { RunResult } from '../model/result.js';
import type { RunRecord } from '../state/run-records.js';
import type { Backend } from './backend.js';
import type { PlannedRun } from './planned-run.js';

/** Decides what becomes of the sandbox's writes to the project. */
export interface Workspace {
  /** Returns the draft with its mounts redirected. The result is then frozen. */
  arrangePlan(draft: Plan, backend: Backend, host: Host): Promise<Plan>;
  /** Makes what those mounts need, calls `execute`, and adds to the result what became of the writes. */
  wrapRun(planned: PlannedRun, execute: () => Promise<RunResult>): Promise<RunResult>;
  /** Called when the sandbox has ended, while the run's record still exists for a clean-up after a crash. */
  checkHostRunFiles(planned: PlannedRun, record: RunRecord): Promise<HostRunChange[]>;
}
