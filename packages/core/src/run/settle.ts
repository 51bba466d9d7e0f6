import { attempt } from '../host/files.js';
import type { Host } from '../host/host.js';
import { load } from '../host/stored.js';
import { settleChanges, type EarlierFinding, type HostRunChange } from '../project/changes.js';
import type { HostRunFinding } from '../project/host-run.js';
import { approvalsFileOf, setAsideFolderOf } from './places.js';
import type { RunRecord } from './records.js';
import { saveUnseenReport } from './unseen-reports.js';

export interface Approvals {
  /** For each absolute path that `sbx apply` wrote during a run, a digest of what it wrote. */
  digests: Record<string, string>;
}

/** Sets aside what a run planted, and keeps the report until someone has seen it. */
export async function settleRun(
  record: RunRecord,
  { before, after, deadAt }: { before: EarlierFinding[]; after: HostRunFinding[]; deadAt?: number },
  host: Host,
): Promise<HostRunChange[]> {
  const { id, project, trustedGit, granted = [] } = record;
  const changes = await settleChanges(before, after, {
    project,
    host,
    trustedGit,
    deadAt,
    folder: setAsideFolderOf(id, host),
    writable: [project, host.folders.state, host.folders.data, ...granted],
    opened: granted.filter((path) => path.startsWith(`${project}/`)),
    approved: load<Approvals>(approvalsFileOf(id, host))?.digests ?? {},
  });
  if (changes.length > 0 && !record.isChore) {
    // On a full disk the report is still returned.
    attempt(() => saveUnseenReport({ id, project, changes, wasKilled: deadAt !== undefined }, host));
  }
  return changes;
}
