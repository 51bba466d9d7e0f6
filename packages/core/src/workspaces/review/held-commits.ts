import type { CommitNote } from '../../model/commits.js';
import type { Host } from '../../model/host.js';
import type { Plan } from '../../model/plan.js';
import type { PlannedRun } from '../../plan/planned-run.js';

/** What a review needs of `--git commit`, to hold commits back with the files. `folder` is where they wait. */
export interface HeldCommits {
  arrangePlan(draft: Plan, folder: string): Promise<Plan>;
  prepare(planned: PlannedRun, folder: string): Promise<unknown>;
  collect(folder: string, host: Host): Promise<unknown>;
  /** With a reason, they are kept aside and no branch moves. */
  import(folder: string, host: Host, reasonToKeep?: string): Promise<CommitNote[]>;
}
