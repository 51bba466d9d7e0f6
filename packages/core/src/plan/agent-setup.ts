import { join } from 'node:path';
import { followSetupPaths } from '../home/setup/follow-paths.js';
import { findRelocation, listMovedFolders, SECOND_VIEW } from '../home/setup/places.js';
import { filesUnder } from '../host/files.js';
import { realPath } from '../host/paths.js';
import type { LeftBehind } from '../model/agent-setup.js';
import type { Mount } from '../model/plan.js';
import type { Variable } from '../model/policy.js';
import type { RunRequest } from '../policy/request.js';
import { fillTemplate } from '../text/template.js';

const MAX_LINKS = 500;

export interface SetupSurvey {
  mounts: Mount[];
  variables: Variable[];
  leftBehind: LeftBehind[];
  notices: string[];
}

/** What the user's set-up of the agent adds to the mounts in `shown`. */
export function surveyAgentSetup(request: RunRequest, writable: string[], shown: Mount[]): SetupSurvey {
  const { preset, setup, project, host } = request;
  if (!preset || !setup) return { mounts: [], variables: [], leftBehind: [], notices: [] };
  const relocation = findRelocation(preset, project, host.home);
  const home = shown.find(({ role }) => role === 'home');
  const grant = { source: `preset ${preset.name}`, reason: "keeps the agent's state out of the project" };
  const view = relocation && home ? [{ ...home, ...grant, path: join(host.home, SECOND_VIEW) }] : [];
  const { mounts, leftBehind, notices } = followSetupPaths(request, preset, writable, [...shown, ...view]);
  const moved = listMovedFolders(preset, host).filter(
    ({ variable }) =>
      variable !== relocation?.variable && !request.policy.variables.some(({ name }) => name === variable),
  );
  const forMoved = { source: grant.source, reason: 'where your moved folder is inside' };
  const links = moved
    .flatMap((each) => each.links)
    .map(({ path, usual }): Mount => ({
      kind: 'link',
      role: 'agent',
      path: join(host.home, path),
      from: join(host.home, usual),
      ...forMoved,
    }));
  return {
    mounts: [...view, ...links, ...linkProjectFiles(request), ...mounts],
    variables: [
      ...moved.map(({ variable, folder }) => ({
        name: variable,
        value: join(host.home, folder),
        ...forMoved,
      })),
      ...(relocation ? [{ name: relocation.variable, value: relocation.value, ...grant }] : []),
    ],
    leftBehind: [...setup.leftBehind, ...leftBehind],
    notices: [...setup.notices, ...notices],
  };
}

/** One link for each file, since agents do not walk a linked folder. A link shows nothing that the sandbox hides. */
function linkProjectFiles({ preset, project, host }: RunRequest): Mount[] {
  const grant = { source: `preset ${preset?.name}`, reason: "where the agent looks for the project's file" };
  return Object.entries(preset?.setup?.projectLinks ?? {}).flatMap(([inHome, inProject]) => {
    const folder = join(project, inProject);
    if (realPath(folder) !== folder) return [];
    return filesUnder(folder)
      .slice(0, MAX_LINKS)
      .map((file): Mount => ({
        ...grant,
        kind: 'link',
        role: 'agent',
        path: join(host.home, fillTemplate(inHome, { project }), file),
        from: join(folder, file),
      }));
  });
}
