import type { Host } from '#core/internal/model.js';
import type { Preset } from '#core/internal/preset.js';
import { locateAgent } from '#core/internal/software.js';
import { SbxError } from '#core/internal/text.js';

export interface AgentStatus {
  installed: boolean;
  version?: string;
  path?: string;
  problem?: string;
}

/** Whether a preset's agent is there. It is found by its files and never run. */
export function agentStatus(preset: Preset, host: Host): AgentStatus {
  try {
    const { version, foundAt } = locateAgent(preset, host);
    return { installed: true, version, path: foundAt };
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    return { installed: error.code !== 'agent-missing', problem: error.message };
  }
}
