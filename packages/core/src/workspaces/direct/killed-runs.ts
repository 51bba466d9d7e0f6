import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat, removeTree } from '../../host/files.js';
import { isAlive } from '../../host/processes.js';
import type { HostRunChange } from '../../model/host-run.js';
import type { Host } from '../../model/host.js';
import { DAY_MS } from '../../model/time.js';
import { compileNameFilter } from '../../project/classify-host-run.js';
import { findHostRun, identifyFile } from '../../project/host-run.js';
import { hostRunFiles } from '../../project/protect.js';
import { ProjectTree } from '../../project/tree.js';
import { isListening } from '../../state/control-socket.js';
import { LANDED_FILE } from '../../state/landed.js';
import { runFolderOf } from '../../state/places.js';
import { listRecordedRuns, type RunRecord } from '../../state/run-records.js';
import { loadState } from '../../state/stored.js';
import { projectsOverlap, type UnseenReport } from '../../state/unseen-reports.js';
import { attempt, succeeds } from '../../text/errors.js';
import { settleRun } from './set-aside.js';

const STARTING_MS = 60_000;
/** How long after its last heartbeat a run may still have been writing. */
const HEARTBEAT_SLACK_MS = 5000;
const MISSING_PROJECT_KEPT_MS = 30 * DAY_MS;
const RECORD_FILES = ['run.json', 'swept.json', 'approved.json', LANDED_FILE];

const ageOf = (path: string): number => Date.now() - (lstat(path)?.mtimeMs ?? 0);

/**
 * Does for this project's killed runs what they would have done at exit. Of another project's, only the record
 * is kept, for the next run there.
 */
export async function sweepDeadRuns(project: string, host: Host): Promise<UnseenReport[]> {
  const reports: UnseenReport[] = [];
  for (const { id, record, isLive } of await listRecordedRuns(host)) {
    const folder = runFolderOf(id, host);
    // A run makes its folder, then its record, then its socket.
    const mayBeStarting = record ? isAlive(record.pid, record.startTime) : ageOf(folder) < STARTING_MS;
    if (isLive || mayBeStarting) continue;
    // A start that was killed while it swept has left the record under its new name.
    const dead = record ?? attempt(() => loadState<RunRecord>(join(folder, 'swept.json')));
    if (!dead || dead.isReviewed || dead.isHelper) {
      attempt(() => removeTree(folder));
    } else if (projectsOverlap(dead.project, project)) {
      if (record && !claimRecord(folder)) continue;
      const changes = await settleKilledRun(
        dead,
        lstat(join(folder, 'swept.json'))?.mtimeMs ?? Infinity,
        host,
      );
      if (changes.length > 0) reports.push({ id, project: dead.project, changes, wasKilled: true });
      attempt(() => removeTree(folder));
    } else if (!lstat(dead.project) && ageOf(folder) > MISSING_PROJECT_KEPT_MS) {
      attempt(() => removeTree(folder));
    } else {
      const rest = listFolder(folder).filter((name) => !RECORD_FILES.includes(name));
      for (const name of rest) attempt(() => removeTree(join(folder, name)));
    }
  }
  await sweepDeadLocks(host);
  return reports;
}

/** Of several starts at once, the one that renames the record does the work. */
const claimRecord = (folder: string): boolean =>
  succeeds(() => renameSync(join(folder, 'run.json'), join(folder, 'swept.json')));

async function settleKilledRun(
  record: RunRecord,
  lastHeartbeat: number,
  host: Host,
): Promise<HostRunChange[]> {
  const { project, hostRun, hostRunFiles: files = hostRunFiles([]), findings } = record;
  const after = findHostRun(new ProjectTree(project, compileNameFilter(files), hostRun), files);
  const before = findings ?? hostRun.map((path) => ({ path }));
  // A record without findings is from a release that had no heartbeat.
  let deadAt = findings ? lastHeartbeat + HEARTBEAT_SLACK_MS : Infinity;
  // In a folder that has replaced the project, as a fresh clone does, nothing is the sandbox's.
  const identity = identifyFile(lstat(project));
  if (record.projectIdentity && identity && identity !== record.projectIdentity) deadAt = 0;
  return settleRun(record, { before, after, deadAt }, host);
}

/** A lock is a listening socket. One that is bound but does not listen has lost its process. */
async function sweepDeadLocks(host: Host): Promise<void> {
  const locks = join(host.folders.state, 'locks');
  for (const lock of listFolder(locks).map((name) => join(locks, name))) {
    const patience = lstat(join(lock, 'control')) ? 1000 : STARTING_MS;
    if (ageOf(lock) > patience && !(await isListening(lock))) attempt(() => removeTree(lock));
  }
}
