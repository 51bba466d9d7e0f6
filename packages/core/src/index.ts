import type { Decision } from '@sbx/egress';
import { exitChangeReport, unseenChangeReport } from './command/report.js';
import { SbxError } from './errors.js';
import { readHost, type Environment } from './host/host.js';
import { buildPlan } from './plan/build.js';
import type { Plan } from './plan/plan.js';
import { resolveRequest, type Request } from './plan/request.js';
import { findPreset } from './preset/catalog.js';
import { refuseBroadProject } from './project/root.js';
import { openBackend } from './run/backends.js';
import type { RunResult } from './run/result.js';
import { launch } from './run/launch.js';
import { markReportSeen } from './run/unseen-reports.js';
import { checkSettings } from './settings/check.js';
import type { Settings } from './settings/settings.js';

export { SbxError, type ErrorCode } from './errors.js';
export type { Mount, Plan } from './plan/plan.js';
export type { Policy } from './policy/policy.js';
export type { RunResult } from './run/result.js';
export type { Settings } from './settings/settings.js';

export interface PlanOptions extends Settings {
  /** The name of an installed preset. */
  preset?: string;
  /** The program to run, with its arguments. Without it, the preset's agent runs. */
  command?: string[];
  /** Arguments for the agent. */
  args?: string[];
  /** Default: this process's. */
  cwd?: string;
  /** Stands for the user's shell: HOME, PATH, keys. Default: this process's. */
  environment?: Environment;
}

export interface RunOptions extends PlanOptions {
  /** `capture` returns the output in the result, and gives the command no input. Default: `inherit`. */
  stdio?: 'inherit' | 'capture';
  /** Aborting it ends the run as SIGTERM does. */
  signal?: AbortSignal;
  onDecision?: (decision: Decision) => void;
  /** Gets the warnings and the reports of host-run files. Without it, a report waits for the project's next run. */
  onNotice?: (message: string) => void;
}

/** What `run` would do with these options. It starts nothing, writes nothing and needs no key. */
export async function plan(options: PlanOptions): Promise<Plan> {
  const request = await requestFor(options, true);
  refuseBroadProject(request.project, request.host);
  return (await buildPlan(request)).plan;
}

/** Runs an agent or a command in a sandbox. Throws `SbxError` if it cannot start. */
export async function run({
  stdio,
  signal,
  onDecision,
  onNotice,
  ...options
}: RunOptions): Promise<RunResult> {
  signal?.throwIfAborted();
  const backend = openBackend(onNotice);
  let stop = (): void => {};
  const onAbort = (): void => stop();
  signal?.addEventListener('abort', onAbort);
  try {
    const observer: Parameters<typeof launch>[2] = {
      onDecision,
      onNotice,
      onUnseenReport(report) {
        onNotice?.(unseenChangeReport(report));
        return onNotice !== undefined;
      },
      onStart({ warnings }, controls) {
        signal?.throwIfAborted();
        stop = () => controls.stop('SIGTERM');
        for (const warning of warnings) onNotice?.(warning);
      },
    };
    const request = await requestFor(options, false);
    const result = await launch(request, backend, observer, stdio === 'capture');
    if (onNotice && result.changes.length > 0) {
      onNotice(exitChangeReport(result.changes));
      markReportSeen(result.id, request.host);
    }
    return result;
  } finally {
    signal?.removeEventListener('abort', onAbort);
    backend.close();
  }
}

async function requestFor(options: PlanOptions, keyOptional: boolean): Promise<Request> {
  const { preset: name, command, args = [], cwd, environment, ...given } = options;
  if (name === undefined && !command?.length) {
    throw new SbxError('bad-input', 'nothing to run. Give a preset or a command.');
  }
  const host = readHost({ cwd, environment });
  const settings = checkSettings(given, { base: host.cwd, home: host.home, locate: ([key]) => String(key) });
  const preset = name === undefined ? undefined : await findPreset(name, host);
  return resolveRequest(
    { preset, command, args, keyOptional: keyOptional || command !== undefined },
    settings,
    host,
  );
}
