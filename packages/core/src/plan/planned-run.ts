import type { LeftBehind } from '../model/agent-setup.js';
import type { Plan } from '../model/plan.js';
import type { RunRequest } from '../policy/request.js';
import type { ProjectProtection } from '../project/protect.js';
import type { Agent } from '../software/agent/locate.js';

/** A plan, with what running it needs beyond plain data. The policy in force is the plan's, not the request's. */
export interface PlannedRun {
  plan: Plan;
  request: RunRequest;
  protection: ProjectProtection;
  agent?: Agent;
  leftBehind: LeftBehind[];
  /** What comes in with that set-up that the user may not expect. */
  setupNotices: string[];
}
