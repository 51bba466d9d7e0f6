import type { Readable } from 'node:stream';
import { createEgress, type Decision } from '@sbx/egress';
import { errnoOf, messageOf, SbxError } from '../errors.js';
import { attempt, makePrivateFolder, removeTree } from '../host/files.js';
import { processStatus } from '../host/processes.js';
import type { Prepared } from '../plan/build.js';
import type { Plan } from '../plan/plan.js';
import { settleChanges } from '../project/changes.js';
import { Connections } from './connections.js';
import { serveControl } from './control-socket.js';
import { writeGitConfig, writeInsideFiles } from './inside-files.js';
import { readKeys, type Keys } from './keys.js';
import { LiveRules, type ControlRequest } from './live-rules.js';
import { setAsideFolderOf } from './places.js';
import { prepareHome } from './prepare-home.js';
import { pruneLogs, recordRun } from './records.js';
import { Refusals, type Refusal } from './refusals.js';
import type { RunResult } from './result.js';
import { CAPTURE_POOL, type Backend } from './sandbox.js';
import { supervise, type Controls } from './supervise.js';

const MOST_LOG_BYTES = 20_000_000;

export interface Observer {
  /** Called when the sandbox is ready, just before its command starts. */
  onStart?: (plan: Plan, controls: Controls) => void;
  onDecision?: (decision: Decision) => void;
  /** Called the first time that a target is refused unexpectedly. */
  onRefusal?: (refusal: Refusal) => void;
  onNotice?: (message: string) => void;
}

/** Runs a plan to its end, and leaves nothing behind but the log. */
export async function execute(
  prepared: Prepared,
  backend: Backend,
  observer: Observer,
  captureOutput = false,
): Promise<RunResult> {
  const undo: (() => unknown)[] = [];
  try {
    return await carryOut(prepared, backend, observer, captureOutput, undo);
  } catch (error) {
    if (!['ENOSPC', 'EDQUOT', 'EROFS', 'EACCES'].includes(errnoOf(error) ?? '')) throw error;
    const { state } = prepared.request.host.folders;
    throw new SbxError(
      'setup-failed',
      `cannot write to ${state} (${messageOf(error)}). Free some space, or set XDG_STATE_HOME.`,
    );
  } finally {
    for (const step of undo.reverse()) await step();
  }
}

async function carryOut(
  prepared: Prepared,
  backend: Backend,
  observer: Observer,
  captureOutput: boolean,
  undo: (() => unknown)[],
): Promise<RunResult> {
  const { plan, request, protection } = prepared;
  const { host, policy } = request;
  const notify = (message: string): void => observer.onNotice?.(message);
  const keys = await readKeys(request);
  const refusals = new Refusals();
  let connections: Connections | undefined;
  const egress = createEgress({
    policy: policy.network,
    secrets: keys.secrets,
    noIntercept: policy.noIntercept,
    environment: host.environment,
    capture: {
      pool: CAPTURE_POOL,
      onAddress: async (address, name) => connections?.captured?.onAddress(address, name),
    },
    log: {
      file: plan.logFile,
      maxBytes: MOST_LOG_BYTES,
      onError: (error) => notify(`the log stopped (${error.message}). The rules still apply.`),
    },
    onDecision(decision) {
      observer.onDecision?.(decision);
      const refusal = refusals.add(decision);
      if (refusal) observer.onRefusal?.(refusal);
    },
  });
  undo.push(() => egress.close());

  const rules = new LiveRules(plan, egress);
  makePrivateFolder(plan.runFolder);
  const stopControl = serveControl(plan.runFolder, async (asked: ControlRequest) => {
    if (asked.ask === 'state') return rules.state;
    if (!connections) throw new Error('the sandbox is still starting. Try again.');
    return rules.change(asked, connections);
  });
  // The socket outlasts the folder, so that no other start takes this run for a dead one.
  undo.push(stopControl, () => attempt(() => removeTree(plan.runFolder)));
  const { trustedGit } = recordRun(prepared);
  const hasOwnRoots = needsOwnRoots(prepared, keys);
  const variables = environmentOf(prepared, keys, hasOwnRoots);
  writeInsideFiles(plan, host, variables.SHELL ?? '/bin/sh');
  const syncLogins = prepareHome(prepared, keys, notify);

  const sharesTerminal = !captureOutput && (processStatus('self')?.hasTerminal ?? process.stdin.isTTY);
  const sandbox = await backend.start({ plan, host, variables, captureOutput, sharesTerminal });
  undo.push(() => (sandbox.kill(), sandbox.exited));
  const output = Promise.all([textOf(sandbox.stdout), textOf(sandbox.stderr)]);
  const opened = new Connections(plan, sandbox, egress, notify);
  undo.push(() => opened.close());
  const writeRoots = async (): Promise<void> =>
    (await import('./certificates.js')).writeCertificates(plan, host, await egress.authority());
  const [notes] = await Promise.all([
    opened.open(),
    writeGitConfig(plan, host),
    hasOwnRoots && writeRoots(),
    pruneLogs(host),
  ]);
  await sandbox.ready();
  connections = opened;

  const ending = await supervise({ plan, sandbox, sharesTerminal, syncLogins }, (controls) => {
    observer.onStart?.(plan, controls);
    notes.forEach(notify);
  });
  noteHeldPorts(ending.status, opened, notify);
  const shelf = { project: plan.project, folder: setAsideFolderOf(plan.id, host), trustedGit };
  const changes = settleChanges(protection.hostRun, protection.findHostRunAgain(), shelf);
  const [stdout, stderr] = await output;
  return { id: plan.id, ...ending, refusals: refusals.all, changes, logFile: plan.logFile, stdout, stderr };
}

function needsOwnRoots({ request: { host, policy } }: Prepared, keys: Keys): boolean {
  const { NODE_EXTRA_CA_CERTS, SSL_CERT_FILE } = host.environment;
  const { allow, deny, exclude } = policy.network;
  const hasPathRule = [...allow, ...deny, ...exclude].some(({ rule }) => /[ /]/.test(rule));
  return Boolean(NODE_EXTRA_CA_CERTS || SSL_CERT_FILE) || keys.secrets.length > 0 || hasPathRule;
}

function environmentOf(
  { plan, request }: Prepared,
  keys: Keys,
  hasOwnRoots: boolean,
): Record<string, string> {
  const given = plan.variables.filter((variable) => variable.given);
  const all = [...plan.variables, ...(hasOwnRoots ? plan.policy.trustVariables : []), ...given];
  const values = all.map(({ name, value }) => [name, value ?? request.keyEnvironment[name] ?? '']);
  return { ...Object.fromEntries(values), ...keys.variables };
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
