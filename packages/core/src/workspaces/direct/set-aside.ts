import type { EarlierFinding, HostRunChange, HostRunFinding } from '../../model/host-run.js';
import type { Host } from '../../model/host.js';
import { settleChanges } from '../../project/changes.js';
import { loadLanded } from '../../state/landed.js';
import { approvalsFileOf, setAsideFolderOf } from '../../state/places.js';
import type { Approvals, RunRecord } from '../../state/run-records.js';
import { loadState } from '../../state/stored.js';
import { saveUnseenReport } from '../../state/unseen-reports.js';
import { attempt } from '../../text/errors.js';

/** Sets aside what a run planted, and keeps the report until someone has seen it. */
export async function settleRun(
  record: RunRecord,
  { before, after, deadAt }: { before: EarlierFinding[]; after: HostRunFinding[]; deadAt?: number },
  host: Host,
): Promise<HostRunChange[]> {
  const { id, project, trustedGit, granted = [], hostRunFiles = [] } = record;
  const landed = loadLanded(id, host);
  const changes = await settleChanges(
    before,
    after,
    {
      project,
      host,
      trustedGit,
      deadAt,
      landedBlobs: new Set(landed.blobs),
      rebuilt: landed.checkouts,
      folder: setAsideFolderOf(id, host),
      writable: [project, host.folders.state, host.folders.data, ...granted],
      opened: granted.filter((path) => path.startsWith(`${project}/`)),
      approved: loadState<Approvals>(approvalsFileOf(id, host))?.digests ?? {},
    },
    hostRunFiles,
  );
  if (changes.length > 0 && !record.isHelper) {
    // On a full disk the report is still returned.
    attempt(() => saveUnseenReport({ id, project, changes, wasKilled: deadAt !== undefined }, host));
  }
  return changes;
}
