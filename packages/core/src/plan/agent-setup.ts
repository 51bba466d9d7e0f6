import { join } from 'node:path';
import { followSetupPaths } from '../home/setup/follow-paths.js';
import { findRelocation, SECOND_VIEW } from '../home/setup/places.js';
import type { LeftBehind } from '../model/agent-setup.js';
import type { Mount } from '../model/plan.js';
import type { Variable } from '../model/policy.js';
import type { RunRequest } from '../policy/request.js';

export interface SetupSurvey {
  mounts: Mount[];
  variables: Variable[];
  leftBehind: LeftBehind[];
}

/** What the user's set-up of the agent adds to the mounts in `shown`. */
export function surveyAgentSetup(request: RunRequest, writable: string[], shown: Mount[]): SetupSurvey {
  const { preset, setup, project, host } = request;
  if (!preset || !setup) return { mounts: [], variables: [], leftBehind: [] };
  const relocation = findRelocation(preset, project, host.home);
  const home = shown.find(({ role }) => role === 'home');
  const grant = { source: `preset ${preset.name}`, reason: "keeps the agent's state out of the project" };
  const view = relocation && home ? [{ ...home, ...grant, path: join(host.home, SECOND_VIEW) }] : [];
  const { mounts, leftBehind } = followSetupPaths(request, preset, writable, [...shown, ...view]);
  return {
    mounts: [...view, ...mounts],
    variables: relocation ? [{ name: relocation.variable, value: relocation.value, ...grant }] : [],
    leftBehind: [...setup.leftBehind, ...leftBehind],
  };
}
