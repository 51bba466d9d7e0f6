import { withProgress } from '../host/progress.js';
import { refuseBroadProject } from '../host/project-root.js';
import { withoutGivenValues, type Plan } from '../model/plan.js';
import type { Backend } from '../plan/backend.js';
import { buildPlan } from '../plan/build.js';
import { listWritableFolders } from '../plan/grants.js';
import { surveyHost } from '../plan/survey.js';
import type { PlannedRun } from '../plan/planned-run.js';
import type { Workspace } from '../plan/workspace.js';
import type { RunRequest } from '../policy/request.js';
import { openBackends, type Backends } from './backends.js';
import { chooseBackend } from './choose-backend.js';
import { chooseWorkspace } from './workspaces.js';

/** Chooses the back end and the workspace for a request, and builds its plan. */
export async function planRun(
  request: RunRequest,
  backends: Backends,
  localModel?: string,
): Promise<{ planned: PlannedRun; backend: Backend; workspace: Workspace }> {
  const { policy, host } = request;
  const { backend, inPlaceOf } = await chooseBackend(policy, backends, host, listWritableFolders(request));
  const fallback = inPlaceOf
    ? [`${inPlaceOf.title} is not available, so this runs in ${backend.title}. To choose: --backend NAME`]
    : [];
  let survey = await withProgress('reading the project', () =>
    surveyHost({ ...request, warnings: [...request.warnings, ...fallback] }, backend),
  );
  if (policy.caches.length > 0) survey = await (await import('./plan-caches.js')).addCaches(survey, backend);
  if (policy.revealVariables.length > 0) {
    survey = (await import('./reveal-variables.js')).addRevealedVariables(survey);
  }
  let workspace = await chooseWorkspace(survey.policy);
  const projectSettings = request.setup && request.preset?.setup?.projectSettings;
  if (projectSettings && survey.mounts.some(({ role }) => role === 'host-run')) {
    const { createSettingsWorkspace } = await import('../workspaces/review/settings-workspace.js');
    workspace = createSettingsWorkspace(workspace, projectSettings);
  }
  return { planned: await buildPlan(survey, backend, workspace, localModel), backend, workspace };
}

/** The plan that a run would have, fit to be shown. */
export async function previewPlan(request: RunRequest): Promise<Plan> {
  refuseBroadProject(request.project, request.host);
  return withoutGivenValues((await planRun(request, openBackends())).planned.plan);
}
