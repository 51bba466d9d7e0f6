import { homeStorage } from '../home/storage.js';
import { CaseProbe } from '../host/letter-case.js';
import { arrangeMounts } from '../model/arrange-mounts.js';
import type { Mount } from '../model/plan.js';
import type { Policy } from '../model/policy.js';
import type { RunRequest } from '../policy/request.js';
import { presetsBeside } from '../preset/catalog.js';
import { protectProject, type ProjectProtection } from '../project/protect.js';
import type { Software } from '../software/software.js';
import { privateMounts } from '../software/system.js';
import { newRunId, runFolderOf } from '../state/places.js';
import type { SetupSurvey } from './agent-setup.js';
import type { Backend } from './backend.js';
import { grantedMounts, listWritableFolders, ownFolderMasks } from './grants.js';
import { findBypasses, folderIgnoringCase, respellMounts, type Bypass } from './letter-case.js';

/** What a request meets on this machine: its software, the project's protections, and the mounts for both. */
export interface Survey {
  id: string;
  request: RunRequest;
  /** The request's, with a review added where the project cannot be protected in place. */
  policy: Policy;
  software: Software;
  protection: ProjectProtection;
  setup?: SetupSurvey;
  homeStorage: string;
  mounts: Mount[];
  letterCase: { probe: CaseProbe; bypasses: Bypass[]; ignoredIn?: string };
}

/** Reads the host and changes nothing. */
export async function surveyHost(
  request: RunRequest,
  backend: Pick<Backend, 'findSoftware'>,
): Promise<Survey> {
  const { host, project, preset, policy } = request;
  const id = newRunId();
  const runFolder = runFolderOf(id, host);
  const writable = listWritableFolders(request);
  const software = await backend.findSoftware(request, writable);
  const protection = await protectProject(project, policy, host, await presetsBeside(preset, host, writable));

  const storage = homeStorage(request, runFolder);
  const shown: Mount[] = [
    ...privateMounts(runFolder),
    {
      kind: 'writable',
      role: 'home',
      path: host.home,
      from: storage,
      source: '--home',
      reason: `private (${policy.home})`,
    },
    ...software.mounts,
    { kind: 'writable', role: 'project', path: project, source: 'sbx', reason: 'the project' },
    ...grantedMounts(request).map((mount): Mount =>
      mount.path === project ? { ...mount, role: 'project' } : mount,
    ),
    ...protection.mounts,
  ];
  const setup =
    request.setup && (await import('./agent-setup.js')).surveyAgentSetup(request, writable, shown);
  // First, so that a grant or a mask at the same path wins.
  shown.unshift(...(setup?.mounts ?? []));
  const probe = new CaseProbe(protection.listNames);
  const mounts = arrangeMounts(respellMounts([...shown, ...ownFolderMasks(shown, host)], project, probe));
  const bypasses = request.isHelper ? [] : findBypasses(mounts, probe);
  const ignoredIn = request.isHelper ? undefined : folderIgnoringCase(project, mounts, bypasses, probe);
  return {
    id,
    request,
    policy: ignoredIn ? { ...policy, review: true } : policy,
    software,
    protection,
    setup,
    homeStorage: storage,
    mounts,
    letterCase: { probe, bypasses, ignoredIn },
  };
}
