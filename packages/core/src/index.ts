import type { Decision } from '@sbx/egress';
import { exitChangeReport, unseenChangeReport } from './command/report.js';
import { readHost } from './host/host.js';
import { runOrRelay } from './launch/acp/run-or-relay.js';
import { openBackends } from './launch/backends.js';
import { launch, type LaunchOptions } from './launch/launch.js';
import { previewPlan } from './launch/plan-run.js';
import { resolveRequest } from './launch/request.js';
import type { Environment } from './model/host.js';
import type { Plan } from './model/plan.js';
import type { AskAboutHost } from './model/question.js';
import type { RunResult } from './model/result.js';
import type { RunRequest } from './policy/request.js';
import { findPreset } from './preset/catalog.js';
import { whilePaused } from './run/open-questions.js';
import type { Controls } from './run/supervise.js';
import { checkSettings } from './settings/check.js';
import type { Settings } from './settings/settings.js';
import { markReportSeen } from './state/unseen-reports.js';
import { SbxError } from './text/errors.js';

export { SbxError, type ErrorCode } from './text/errors.js';
export type { Mount, Plan } from './model/plan.js';
export type { Policy } from './model/policy.js';
export type { HostAnswer, HostQuestion } from './model/question.js';
export type { RunResult } from './model/result.js';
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
  /** Decides on a host that no rule mentions, within 20 seconds. The sandbox is paused meanwhile, where it can be. */
  onAsk?: AskAboutHost;
  /** Gets the warnings and the reports of host-run files. Without it, a report waits for the project's next run. */
  onNotice?: (message: string) => void;
}

/**
 * What `run` would do with these options, as `--dry-run --json` prints it: without the values given in `env`.
 * It starts no command, needs no key and leaves the project alone. To find the answer it may ask npm for its
 * registry, or try an overlay, and both use sbx's own folders.
 */
export async function plan(options: PlanOptions): Promise<Plan> {
  return structuredClone(await previewPlan(await requestFor(options, true)));
}

/** Runs an agent or a command in a sandbox. Throws `SbxError` if it cannot start. */
export async function run({
  stdio,
  signal,
  onDecision,
  onAsk,
  onNotice,
  ...options
}: RunOptions): Promise<RunResult> {
  signal?.throwIfAborted();
  if (options.ask && !onAsk) throw new SbxError('bad-input', 'ask: the library has no terminal. Give onAsk.');
  let runControls: Controls;
  const backends = openBackends(onNotice);
  backends.warmUp();
  let stop = (): void => {};
  const onAbort = (): void => stop();
  signal?.addEventListener('abort', onAbort);
  try {
    const observer: LaunchOptions = {
      captureOutput: stdio === 'capture',
      onDecision,
      onNotice,
      onUnseenReport(report) {
        onNotice?.(unseenChangeReport(report));
        return onNotice !== undefined;
      },
      onStart({ warnings }, controls) {
        signal?.throwIfAborted();
        runControls = controls;
        stop = () => controls.stop('SIGTERM');
        for (const warning of warnings) onNotice?.(warning);
      },
    };
    const request = await requestFor(options, false);
    if (onAsk && request.policy.ask !== false) observer.onAsk = whilePaused(onAsk, () => runControls.pause());
    const result = await runOrRelay(request, backends, {
      notify: (message) => onNotice?.(message),
      resolveIn: (cwd, added) => requestFor({ ...options, ...added, cwd }, false),
      run: (each, connect) => launch(each, backends, { ...observer, connect }),
    });
    if (onNotice && result.changes.length > 0) {
      onNotice(exitChangeReport(result.changes));
      markReportSeen(result.id, request.host);
    }
    return result;
  } finally {
    signal?.removeEventListener('abort', onAbort);
    backends.close();
  }
}

async function requestFor(options: PlanOptions, keyOptional: boolean): Promise<RunRequest> {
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
