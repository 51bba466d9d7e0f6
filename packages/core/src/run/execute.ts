import type { Readable } from 'node:stream';
import { makePrivateFolder, removeTree } from '../host/files.js';
import { processStatus } from '../host/processes.js';
import { withoutProgress, withProgress } from '../host/progress.js';
import { SBX_FAILED } from '../model/exit-status.js';
import type { Ending, RunResult } from '../model/result.js';
import type { Backend } from '../plan/backend.js';
import { writeInsideFiles } from '../plan/inside-files.js';
import type { PlannedRun } from '../plan/planned-run.js';
import type { Workspace } from '../plan/workspace.js';
import { serveControl } from '../state/control-socket.js';
import { pruneLogs } from '../state/run-records.js';
import { pruneUndoRecords } from '../state/undo-records.js';
import { attempt, errnoOf, messageOf, SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { Connections } from './connections.js';
import { answerControl } from './control.js';
import { watchDifferences } from './differences.js';
import { findModelServer, openEgress } from './egress.js';
import { environmentOf, needsOwnRoots } from './environment.js';
import { followProject } from './follow-project.js';
import { writeGitConfig } from './git-settings.js';
import { keepRunReachable } from './heartbeat.js';
import { readKeys } from './keys.js';
import { LiveRules } from './live-rules.js';
import type { RunObserver } from './observer.js';
import { openQuestions } from './open-questions.js';
import { prepareHome } from './prepare-home.js';
import { recordRun } from './record-run.js';
import { supervise, type Controls } from './supervise.js';

interface ExecuteOptions extends RunObserver {
  /** Work on the host that must end before the command starts. It gives notes for the user. */
  preparing?: Promise<string[]>;
}

/** Runs a plan to its end, and leaves nothing behind but the log. */
export async function execute(
  planned: PlannedRun,
  backend: Backend,
  workspace: Workspace,
  observer: ExecuteOptions,
): Promise<RunResult> {
  const undo: (() => unknown)[] = [];
  try {
    return await runSandbox(planned, backend, workspace, observer, undo);
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES'].includes(errnoOf(error) ?? '')) throw error;
    const { state } = planned.request.host.folders;
    throw new SbxError(
      'setup-failed',
      `cannot write to ${state} (${messageOf(error)}). Free some space, or set XDG_STATE_HOME.`,
    );
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

async function runSandbox(
  planned: PlannedRun,
  backend: Backend,
  workspace: Workspace,
  observer: ExecuteOptions,
  undo: (() => unknown)[],
): Promise<RunResult> {
  const { plan, request } = planned;
  const { connect, jobControl } = observer;
  const pipeInput = connect !== undefined;
  const captureOutput = pipeInput || (observer.captureOutput ?? false);
  const { host } = request;
  const notify = (message: string): void => observer.onNotice?.(message);
  const keys = await readKeys(request, notify);
  makePrivateFolder(plan.runFolder);
  undo.push(() => withProgress('cleaning up', () => attempt(() => removeTree(plan.runFolder))));
  const record = recordRun(planned);
  const followed = followProject(record, host, notify);
  undo.push(followed.close);
  const hasOwnRoots = needsOwnRoots(planned, keys);
  const variables = environmentOf(planned, keys, hasOwnRoots);
  const shell = variables.SHELL ?? '/bin/sh';
  writeInsideFiles(plan, host, shell);
  if (plan.policy.caches.length > 0) (await import('./prepare-caches.js')).prepareCaches(plan, notify);
  if (plan.policy.revealVariables.length > 0) {
    (await import('./write-variable-files.js')).writeVariableFiles(plan);
  }
  if (plan.ignoresCase || plan.mounts.some(({ copy }) => copy)) {
    (await import('./case-copies.js')).writeCaseCopies(plan);
  }
  const logins = await withProgress('preparing the private home', () => prepareHome(planned, keys, notify));
  undo.push(() => logins?.close());
  keys.secrets.push(...(logins?.secrets ?? []));
  keys.endpoints = logins?.endpoints;
  const syncLogins = (): void => logins?.poll();

  const sharesTerminal = !captureOutput && (processStatus('self')?.hasTerminal ?? process.stdin.isTTY);
  const sandbox = await backend.start({
    plan,
    host,
    variables,
    captureOutput,
    pipeInput,
    sharesTerminal,
    jobControl,
  });
  undo.push(() => {
    sandbox.kill();
    return sandbox.exited;
  });
  if (connect) sandbox.stderr?.pipe(observer.errorOutput ?? process.stderr, { end: false });
  const output = Promise.all(connect ? [] : [textOf(sandbox.stdout), textOf(sandbox.stderr)]);
  const questions = observer.onAsk && openQuestions(observer.onAsk, request, () => rules, notify);
  // From here on, the back end builds the sandbox meanwhile.
  const { egress, spending, refusals } = openEgress(
    planned,
    keys,
    observer,
    () => opened,
    questions?.onUnlisted,
  );
  const opened: Connections = new Connections(plan, sandbox, egress, notify);
  undo.push(
    () => egress.close(),
    () => opened.close(),
    () => questions?.close(),
  );
  const rules: LiveRules = new LiveRules(plan, egress, opened);
  const answer = answerControl({ planned, sandbox, connections: opened, record, rules, refusals, shell });
  const serve = () => serveControl(plan.runFolder, answer);
  const heartbeat = keepRunReachable(record, host, serve, notify);
  // Last of all, so that a start in another PID namespace never takes this run for a dead one.
  undo.unshift(heartbeat.stop);
  const writeRoots = async (): Promise<void> =>
    (await import('./certificates.js')).writeCertificates(plan, host, await egress.authority());
  const [notes] = await Promise.all([
    opened.open(),
    writeGitConfig(plan, host),
    hasOwnRoots && writeRoots(),
    pruneLogs(host),
  ]);
  const gitRelay =
    plan.policy.git === 'push'
      ? await (await import('./push/relay.js')).openGitRelay(plan, sandbox, host, notify)
      : undefined;
  undo.push(() => gitRelay?.close());
  notes.push(
    ...(gitRelay?.warnings ?? []),
    ...((await withProgress('recording the project for undo', () => observer.preparing)) ?? []),
  );
  await sandbox.ready();
  notes.push(...(sandbox.listWarnings?.() ?? []));
  rules.accept();
  const reportDifferences = watchDifferences(planned, { sandbox, rules, refusals }, notify);

  const periodicTasks = [followed.updateRecord];
  const onStart = (controls: Controls): void => {
    observer.onStart?.(plan, controls);
    notes.forEach(notify);
    // An agent is sure to call its model, and takes longer to start than this does.
    if (request.preset && !request.command) setImmediate(egress.warmUp, { dial: findModelServer(request) });
    // This looks at every project's records, and the agent need not wait for it.
    if (observer.preparing) setImmediate(() => attempt(() => pruneUndoRecords(plan.project, host)));
    const { stdin: input, stdout: output } = sandbox;
    if (input && output) connect?.(plan, { input, output, stop: () => controls.stop('SIGTERM') });
  };
  const run = (): Promise<Ending> =>
    supervise({ plan, sandbox, sharesTerminal, syncLogins, periodicTasks }, onStart);
  const ending = await (captureOutput ? run() : withoutProgress(run));
  followed.updateRecord();
  noteHeldPorts(ending.status, opened, notify);
  const pushes = await gitRelay?.close();
  const wasStateDeleted = heartbeat.wasStateDeleted();
  const changes = await withProgress('checking the project', () =>
    workspace.checkHostRunFiles(planned, record),
  );
  await reportDifferences(ending.status, Boolean(spending.budgetSpent));
  const [stdout, stderr] = await output;
  return {
    id: plan.id,
    ...(wasStateDeleted ? failForDeletedState(ending, planned) : ending),
    refusals: refusals.list(rules.state.network.allow),
    ...spending,
    changes,
    ...(pushes && { pushes }),
    logFile: plan.logFile,
    stdout,
    stderr,
  };
}

/** A run with a review or commits reports this itself, with what it lost. */
function failForDeletedState(ending: Ending, { plan, request }: PlannedRun): Ending {
  if (ending.failure || plan.review || plan.commit) return ending;
  const message =
    `sbx's state in ${quoted(request.host.folders.state)} was deleted during the run, so its log and private home may be lost. ` +
    'Leave that folder in place while a run lasts.';
  return { ...ending, status: SBX_FAILED, failure: new SbxError('setup-failed', message) };
}

const textOf = async (stream: Readable | undefined): Promise<string | undefined> =>
  stream && Buffer.concat(await stream.toArray()).toString();

/** sbx cannot see a server fail to bind, so after a failure it names the ports that could have been in the way. */
function noteHeldPorts(status: number, connections: Connections, notify: (message: string) => void): void {
  const held = [...(connections.captured?.held ?? [])];
  if (status === 0 || held.length === 0) return;
  notify(
    `capture held port ${held.join(', ')}. A server inside that needs it must listen on 127.0.0.1, or have it in --publish.`,
  );
}
