import { join } from 'node:path';
import type { Host } from '../../model/host.js';
import type { Workspace } from '../../plan/workspace.js';
import { hasWaiting, reviewFolderOf } from '../../state/places.js';
import { loadState } from '../../state/stored.js';
import { listUnseenReports, markReportSeen, type UnseenReport } from '../../state/unseen-reports.js';
import { sweepDeadRuns } from './killed-runs.js';
import { settleRun } from './set-aside.js';

/** The sandbox writes the project itself. New host-run files are reported, and the urgent ones set aside. */
export const directWorkspace: Workspace = {
  async arrangePlan(draft, _backend, host) {
    if (!hasWaiting('reviews', draft.project, host)) return draft;
    const record = loadState<{ holdsOnlySettings?: boolean }>(
      join(reviewFolderOf(draft.project, host), 'review.json'),
    );
    const warning = record?.holdsOnlySettings
      ? `an agent's changes to its project settings are pending. To look: ${host.sbx} diff`
      : `changes from a --review run are pending, and this run does not see them. To look: ${host.sbx} diff`;
    return { ...draft, warnings: [...draft.warnings, warning] };
  },
  wrapRun: (_planned, execute) => execute(),
  checkHostRunFiles: ({ protection, request }, record) =>
    settleRun(
      record,
      { before: protection.hostRun, after: protection.findHostRunAgain(record.project) },
      request.host,
    ),
};

/** Returns whether the report was shown. One that was not is offered again at the next start. */
export type ShowReport = (report: UnseenReport) => boolean;

/** Checks the files of the project's killed runs, and offers each report that nobody has seen. */
export async function recoverReports(project: string, host: Host, show?: ShowReport): Promise<void> {
  const swept = await sweepDeadRuns(project, host);
  // What was just swept is not on disk if the disk is full.
  const unseen = new Map([...listUnseenReports(project, host), ...swept].map((each) => [each.id, each]));
  for (const [id, report] of unseen) if (show?.(report)) markReportSeen(id, host);
}
