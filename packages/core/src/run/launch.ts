import { unpackedFolder } from '../agent/show.js';
import { SbxError } from '../errors.js';
import { lstat, makePrivateFolder } from '../host/files.js';
import { buildPlan, type Prepared } from '../plan/build.js';
import type { Request } from '../plan/request.js';
import { refuseBroadProject } from '../project/root.js';
import { execute, type Observer } from './execute.js';
import { hasWaiting } from './places.js';
import type { RunResult } from './result.js';
import type { Backend } from './sandbox.js';
import { sweepDeadRuns } from './sweep.js';
import { listUnseenReports, markReportSeen, type UnseenReport } from './unseen-reports.js';

export interface LaunchObserver extends Observer {
  /** Called for each earlier report of this project that nobody saw. Returns whether it was shown now. */
  onUnseenReport?: (report: UnseenReport) => boolean;
}

/** Takes a request all the way: cleans up after dead runs, plans, and runs. */
export async function launch(
  request: Request,
  backend: Backend,
  observer: LaunchObserver,
  captureOutput = false,
): Promise<RunResult> {
  const { host, project, preset } = request;
  if (!request.isChore) refuseBroadProject(project, host);
  const swept = await sweepDeadRuns(project, host);
  // What was just swept is not on disk if the disk is full.
  const unseen = new Map([...listUnseenReports(project, host), ...swept].map((each) => [each.id, each]));
  for (const [id, report] of unseen) if (observer.onUnseenReport?.(report)) markReportSeen(id, host);
  if (hasWaiting('commits', project, host)) await recoverCommits(request, observer);
  const prepared = await buildPlan(request, await localModel(request));
  const { agent, plan } = prepared;
  if (agent && preset?.unpack && !lstat(unpackedFolder(agent, preset, host))) {
    await (await import('../agent/unpack.js')).unpackAgent(agent, preset, host);
  }
  // A folder of sbx's own inside a mount must exist to be hidden, or the sandbox could make it.
  for (const { path } of plan.mounts) if (Object.values(host.folders).includes(path)) makePrivateFolder(path);
  const run = (ready: Prepared): Promise<RunResult> => execute(ready, backend, observer, captureOutput);
  if (plan.review) return (await import('../review/run.js')).runReviewed(prepared, run);
  if (hasWaiting('reviews', project, host)) {
    plan.warnings.push(
      `changes from a --review run are pending, and this run does not see them. To look: ${host.sbx} diff`,
    );
  }
  if (plan.commit) return (await import('../commit/run.js')).runCommitting(prepared, plan.commit.folder, run);
  return run(prepared);
}

async function recoverCommits({ project, host }: Request, observer: Observer): Promise<void> {
  const notes = await (await import('../commit/run.js')).recoverCommits(project, host);
  const { describeCommits } = await import('../commit/report.js');
  for (const message of describeCommits(notes)) observer.onNotice?.(`from an earlier run: ${message}`);
}

/** Agents need a model's name, which a local server can tell. */
async function localModel({
  policy,
  preset,
  keyEnvironment,
  keyOptional,
}: Request): Promise<string | undefined> {
  const local = policy.providers.find(({ mode }) => mode === 'local');
  if (!local || !preset) return undefined;
  const { title, localPort = 0 } = local.provider;
  const model =
    keyEnvironment.SBX_MODEL || (await (await import('../host/local-model.js')).firstLocalModel(localPort));
  if (model || keyOptional) return model;
  const advice = `Start ${title} and load a model, or name one with --env SBX_MODEL=NAME.`;
  throw new SbxError('bad-input', `no model is listed at the host's port ${localPort}. ${advice}`);
}
