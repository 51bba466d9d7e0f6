import { lstat, makePrivateFolder } from '../host/files.js';
import { withProgress } from '../host/progress.js';
import { refuseBroadProject } from '../host/project-root.js';
import type { Plan } from '../model/plan.js';
import type { RunResult } from '../model/result.js';
import type { RunRequest } from '../policy/request.js';
import { execute } from '../run/execute.js';
import type { RunObserver } from '../run/observer.js';
import { needsUnpacking, unpackedFolder } from '../software/agent/show.js';
import { hasWaiting } from '../state/places.js';
import { SbxError } from '../text/errors.js';
import type { ShowReport } from '../workspaces/direct/workspace.js';
import type { Backends } from './backends.js';
import { planRun } from './plan-run.js';
import { recoverWorkspaces } from './workspaces.js';

export interface LaunchOptions extends RunObserver {
  /** Called for each earlier report of this project that nobody saw. */
  onUnseenReport?: ShowReport;
}

/** Takes a request all the way, for the command and the library alike: recovers, plans and runs. */
export async function launch(
  request: RunRequest,
  backends: Backends,
  options: LaunchOptions,
): Promise<RunResult> {
  const { host, project, preset } = request;
  if (!request.isHelper && !request.isClone) refuseBroadProject(project, host);
  await withProgress('finishing after earlier runs', () => recoverWorkspaces(project, host, options));
  const recordForUndo = request.isClone ? undefined : await beginUndo(request);
  if (hasWaiting('settings-copies', project, host)) {
    await (await import('../workspaces/review/settings-copies.js')).recoverCopies(project, host);
  }
  const { planned, backend, workspace } = await planRun(request, backends, await findLocalModel(request));
  backends.close(backend);
  const { agent, plan } = planned;
  if (agent && preset && needsUnpacking(agent, preset) && !lstat(unpackedFolder(agent, preset, host))) {
    const { unpackAgent } = await import('./unpack-agent.js');
    await withProgress(`unpacking ${preset.title}`, () => unpackAgent(agent, preset, host));
  }
  if (
    preset &&
    agent?.version &&
    agent.version !== preset.testedWith &&
    !request.command &&
    !plan.policy.quiet &&
    options.onNotice
  ) {
    const advice = (await import('./newer-version.js')).suggestPresetTest(agent.version, preset, host);
    if (advice) options.onNotice(advice);
  }
  // A folder of sbx's own inside a mount must exist to be hidden, or the sandbox could make it.
  for (const { path } of plan.mounts) if (Object.values(host.folders).includes(path)) makePrivateFolder(path);
  const preparing = plan.review ? undefined : recordForUndo?.(plan);
  return workspace.wrapRun(planned, () => execute(planned, backend, workspace, { ...options, preparing }));
}

/** Only for an agent in a git project. A review needs no record, since it leaves the project alone. */
async function beginUndo({
  preset,
  policy,
  project,
  host,
  isHelper,
  signingIn,
}: RunRequest): Promise<((plan: Plan) => Promise<string[]>) | undefined> {
  if (!preset || policy.review || isHelper || signingIn || !lstat(`${project}/.git`)) return undefined;
  return (await import('../project/undo/record.js')).beginUndoRecord(project, preset.name, host);
}

/** Agents need a model's name, which a local server can tell. */
async function findLocalModel({
  policy,
  preset,
  keyEnvironment,
  keyOptional,
}: RunRequest): Promise<string | undefined> {
  if (policy.model) return policy.model;
  const local = policy.providers.find(({ mode }) => mode === 'local');
  if (!local || !preset) return undefined;
  const { title, localPort = 0 } = local.provider;
  const model =
    keyEnvironment.SBX_MODEL || (await (await import('../host/local-model.js')).firstLocalModel(localPort));
  if (model || keyOptional) return model;
  const advice = `Start ${title} and load a model, or name one with --model NAME.`;
  throw new SbxError('bad-input', `no model is listed at the host's port ${localPort}. ${advice}`);
}
