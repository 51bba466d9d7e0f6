import type { Mount } from '../model/plan.js';
import type { HomeFiles, Variable } from '../model/policy.js';
import type { Agent } from './agent/locate.js';

/** The software that a sandbox has: its system, the user's toolchains and the agent. */
export interface Software {
  mounts: Mount[];
  variables: Variable[];
  files: HomeFiles;
  shell: string;
  /** The container image that all of it comes from. */
  image?: string;
  agent?: Agent;
  warnings: string[];
}
