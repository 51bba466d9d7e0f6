import { lstat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { processStatus } from '../host/processes.js';
import type { PlannedRun } from '../plan/planned-run.js';
import { identifyFile } from '../project/host-run.js';
import { saveRunRecord, type RunRecord } from '../state/run-records.js';

export function recordRun({ plan, protection, request: { host, isHelper } }: PlannedRun): RunRecord {
  const { id, project } = plan;
  const record: RunRecord = {
    id,
    project,
    name: plan.agent?.name ?? plan.command[0] ?? '',
    preset: plan.agent?.name,
    started: new Date().toISOString(),
    pid: process.pid,
    startTime: processStatus('self')?.startTime,
    hostRun: protection.hostRun.map(({ path }) => path),
    trustedGit: plan.repositories.map(({ commonFolder }) => commonFolder),
    isReviewed: plan.review !== undefined,
    isHelper,
    home: plan.home.storage,
    projectIdentity: identifyFile(lstat(project)),
    granted: plan.policy.writable.map(({ path }) => realPath(path)),
    hostRunFiles: protection.hostRunFiles,
    // An editable file's fingerprint is its text, and an inode number may not last until the next start.
    findings: protection.hostRun.map(({ path, kind, identity }) => ({ path, kind, identity })),
  };
  saveRunRecord(record, host);
  return record;
}
