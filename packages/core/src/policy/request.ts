import type { AgentSetup } from '../model/agent-setup.js';
import type { Environment, Host } from '../model/host.js';
import type { Policy } from '../model/policy.js';
import { startsAcp } from '../preset/modes.js';
import type { Preset } from '../preset/schema.js';

export interface Intent {
  preset?: Preset;
  /** What to run. Without it the preset's agent runs, and if it is empty the user's shell. */
  command?: string[];
  /** Arguments for the agent or the command. */
  args: string[];
  /** A copy of the agent to use before any other, as an editor names its own. */
  agentPath?: string;
  /** The provider to log in to. */
  signingIn?: string;
  /** Go on without a key, for a shell or a look at the plan. */
  keyOptional?: boolean;
  /** The policy is for the agent although `command` is set, as in an export. */
  isForAgent?: boolean;
  /** Only the network rules are used, by clients that hold their own tokens and may trust no new authority. */
  isRulesOnly?: boolean;
  /** Work of sbx's own, which may use sbx's folders and is not listed among the user's runs. */
  isHelper?: boolean;
  /** The project is a throwaway clone, which may lie in sbx's folders and needs no record for undo. */
  isClone?: boolean;
  /** A command that gets the agent's as its further arguments, and starts it inside. */
  wrapper?: string[];
}

/** An intent with its configuration read and its policy decided. */
export interface RunRequest extends Intent {
  host: Host;
  project: string;
  policy: Policy;
  /** Where keys are read from: the host's variables, under those that `--env` sets. */
  keyEnvironment: Environment;
  warnings: string[];
  /** Missing when the preset describes no set-up to follow. */
  setup?: AgentSetup;
}

/** Whether the command's standard streams carry the Agent Client Protocol, which must then be filtered. */
export const speaksAcp = ({ policy, preset, command, args, signingIn }: RunRequest): boolean =>
  !signingIn && (policy.acp || (preset !== undefined && !command && startsAcp(preset, args)));
