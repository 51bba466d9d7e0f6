import { listUnsharedLogins } from '../home/logins.js';
import { showProgressWith } from '../host/progress.js';
import type { Backends } from '../launch/backends.js';
import { launch } from '../launch/launch.js';
import { KILLED, SBX_FAILED, TIMED_OUT } from '../model/exit-status.js';
import type { RunResult } from '../model/result.js';
import { describeUsage } from '../model/usage.js';
import { isHeadless } from '../plan/agent-arguments.js';
import type { RunRequest } from '../policy/request.js';
import type { RunObserver } from '../run/observer.js';
import type { Controls } from '../run/supervise.js';
import { flagOf } from '../settings/settings.js';
import { markReportSeen } from '../state/unseen-reports.js';
import { isTerminal, say, sayDuringRun, trySay, writeToTerminal } from './output.js';
import { askOnTerminal } from './question/index.js';
import { exitChangeReport, refusalNow, refusalReport, startLine, unseenChangeReport } from './report.js';
import { describeResume } from './resume-hint.js';
import { jobControl, relaySignals } from './signals.js';

const MAX_SHOWN_AT_ONCE = 20;
const START_LINE_COLUMNS = 100;
// Leaves the alternate screen, shows the cursor, and stops mouse and paste reports.
const RESET_SCREEN = '\x1b[?1049l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[<u';
const CUT_SHORT = [TIMED_OUT, SBX_FAILED, KILLED];

export interface SessionFlags {
  json?: boolean;
  /** sbx's options as the user wrote them, for the hint on resuming. Missing when a shim made the call. */
  options?: string[];
}

/** One run as the user sees it: the start line, refusals as they happen, and the exit report. */
export async function runSession(
  request: RunRequest,
  backends: Backends,
  { json = false, options }: SessionFlags = {},
  connect?: RunObserver['connect'],
): Promise<number> {
  const { preset, command, args, host, policy } = request;
  const isFullScreen =
    !connect && preset !== undefined && !command && !isHeadless(preset, args) && isTerminal(1);
  const isLive = !isFullScreen && !json;
  const heldBack: string[] = [];
  const printed: string[] = [];
  const unshared = findUnsharedLogins(request);
  let shown = 0;
  let stopRelay = (): void => {};
  let runControls: Controls;
  const asks = !connect && (policy.ask ?? isFullScreen) && ([0, 1, 2] as const).some(isTerminal);
  const questions = asks
    ? askOnTerminal(() => ({ controls: runControls, isFullScreen, sbx: host.sbx }))
    : undefined;

  showProgressWith(json || policy.quiet ? undefined : say);
  const result = await launch(request, backends, {
    jobControl,
    connect,
    onAsk: questions?.ask,
    onUnseenReport: (report) => {
      const message = unseenChangeReport(report);
      printed.push(message);
      return trySay(message);
    },
    onStart(plan, controls) {
      runControls = controls;
      stopRelay = relaySignals(controls);
      if (!policy.quiet) {
        say(startLine(plan, preset, isTerminal(2) ? START_LINE_COLUMNS - 'sbx: '.length : undefined));
        for (const { name, opens } of policy.registries) say(`--with ${name} opens ${opens}.`);
      }
      plan.warnings.forEach(say);
      if (policy.ask && !asks && !policy.quiet) say('--ask needs a terminal, so unlisted hosts are refused.');
      if (!isFullScreen || json) return;
      controls.delayStart(async (ended) => {
        const notices = { printed: [...printed, ...plan.warnings], held: heldBack };
        if (notices.printed.length + heldBack.length === 0) return;
        await (await import('./notices.js')).waitOnNewNotices(request, notices, ended);
      });
    },
    onRefusal(refusal) {
      questions?.explainGuard(refusal);
      if (isLive && ++shown <= MAX_SHOWN_AT_ONCE) sayDuringRun(refusalNow(refusal, host.sbx));
    },
    onNotice(message) {
      if (isFullScreen) heldBack.push(message);
      else sayDuringRun(message);
    },
  }).finally(() => {
    stopRelay();
    return questions?.close();
  });

  if (isFullScreen && CUT_SHORT.includes(result.status)) writeToTerminal(RESET_SCREEN);
  heldBack.forEach(say);
  if (!json) await reportExit(result, request, isLive);
  else if (writeToTerminal(`${JSON.stringify({ ...result, failure: result.failure?.message })}\n`)) {
    markReportSeen(result.id, host);
  }
  const resumeHint = isFullScreen && !json && options && describeResume(request, options);
  if (resumeHint) say(resumeHint);
  for (const provider of findUnsharedLogins(request).filter((name) => !unshared.includes(name))) {
    const isLoginCommand = args[0] === preset!.logins?.[provider]?.arguments[0];
    const mayAsk = !json && !connect && (isLoginCommand || !isHeadless(preset!, args));
    await (
      await import('./share-login.js')
    ).offerToShareLogin(preset!, provider, request.project, host, mayAsk);
  }
  return result.status;
}

function findUnsharedLogins({ preset, policy, project, host, signingIn }: RunRequest): string[] {
  const maySignIn = !signingIn && policy.providers.some(({ mode }) => mode === 'signing-in');
  return preset && maySignIn ? listUnsharedLogins(preset, project, host) : [];
}

async function reportExit(
  { id, refusals, changes, pending, commits, pushes, failure, timedOut, usage, budgetSpent }: RunResult,
  { policy, host }: RunRequest,
  wereShown: boolean,
): Promise<void> {
  refusalReport(refusals, wereShown, host.sbx).forEach(say);
  if (changes.length > 0 && trySay(exitChangeReport(changes))) markReportSeen(id, host);
  if (commits) (await import('../workspaces/commit/report.js')).describeCommits(commits).forEach(say);
  if (pushes) (await import('../model/push.js')).describePushes(pushes).forEach(say);
  if (pending) say((await import('../workspaces/review/summary.js')).describePending(pending, host.sbx));
  if (usage?.requests && !policy.quiet) say(describeUsage(usage));
  if (budgetSpent) say(`the run reached its ${flagOf(budgetSpent)}, so further model requests were refused.`);
  if (timedOut) say('the run reached its --timeout and was stopped.');
  if (failure) say(failure.message);
}
