import {
  BROKEN_PIPE,
  HUNG_UP,
  INTERRUPTED,
  KILLED,
  SBX_FAILED,
  TERMINATED,
  TIMED_OUT,
} from '../model/exit-status.js';
import type { Sandbox } from '../model/sandbox.js';
import { CLOCK_TICK_MS } from '../model/time.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { isHiddenVariableFile } from '../project/hidden-variables.js';
import type { LiveRules } from './live-rules.js';
import { reportOutsideWrites } from './outside-writes.js';
import type { Refusals } from './refusals.js';
import { reportRefusedPorts } from './refused-ports.js';

/** With these, the command did not fail by itself. */
const STOPPED_STATUSES = [TIMED_OUT, SBX_FAILED, HUNG_UP, INTERRUPTED, KILLED, BROKEN_PIPE, TERMINATED];

/**
 * Watches for what would have gone otherwise outside the sandbox. Call it just before the command starts, and
 * what it returns once the command has ended and the host-run files are checked.
 */
export function watchDifferences(
  planned: PlannedRun,
  { sandbox, rules, refusals }: { sandbox: Sandbox; rules: LiveRules; refusals: Refusals },
  notify: (message: string) => void,
): (status: number, isBudgetSpent: boolean) => Promise<void> {
  const { plan, request } = planned;
  const { host } = request;
  if (request.isHelper) return async () => {};
  const since = Date.now() - CLOCK_TICK_MS;
  const offerPort = (port: number): void => refusals.addOffer({ setting: 'hostPort', value: String(port) });
  const stopWatching = sandbox.watchRefusedPorts?.(reportRefusedPorts(plan, notify, offerPort));
  const stopped = sandbox.exited.then(stopWatching);
  return async (status, isBudgetSpent) => {
    const hasFailed = status !== 0 && !isBudgetSpent && !STOPPED_STATUSES.includes(status);
    const reports = [reportOutsideWrites({ ...plan, mounts: rules.state.mounts }, host, since)];
    if (plan.mounts.some(isHiddenVariableFile)) {
      const { reportHiddenVariables } = await import('./hidden-variables-report.js');
      reports.push(reportHiddenVariables(planned, hasFailed, since));
    }
    const { memoryBytes } = plan.policy.limits;
    if (memoryBytes && sandbox.countMemoryKills) {
      const { describeMemoryKills } = await import('../model/memory-kills.js');
      reports.push(describeMemoryKills(sandbox.countMemoryKills(), memoryBytes));
    }
    await stopped;
    for (const report of reports) if (report) notify(report);
    if (hasFailed) await (await import('./failure-hints.js')).showFailureHints(plan, host, notify);
  };
}
