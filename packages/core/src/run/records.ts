import { renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, listFolder, lstat, removeTree } from '../host/files.js';
import type { Host } from '../host/host.js';
import { isAlive, processStatus } from '../host/processes.js';
import { load, store } from '../host/stored.js';
import type { Prepared } from '../plan/build.js';
import { settleChanges, type HostRunChange } from '../project/changes.js';
import { compileNameFilter } from '../project/classify-host-run.js';
import { findHostRun } from '../project/host-run.js';
import { hostRunFiles } from '../project/protect.js';
import { ProjectTree } from '../project/tree.js';
import { isListening } from './control-socket.js';
import { logsFolder, runFolderOf, runsFolder, setAsideFolderOf } from './places.js';

const KEPT_LOGS = 100;
const KEPT_DAYS = 30;
const STARTING_MS = 60_000;

/** Kept beside a run's log. */
export interface RunSummary {
  id: string;
  project: string;
  /** The preset's name, or the command's without its arguments. */
  name: string;
  preset?: string;
  started: string;
  pid: number;
}

/** Kept while a run lasts, with what it takes to clean up after a crash. */
export interface RunRecord extends RunSummary {
  startTime?: string;
  hostRun: string[];
  trustedGit: string[];
  /** The run could not write the project, so whatever is new there is the user's. */
  isReviewed?: boolean;
}

export function recordRun({ plan, protection, request: { host, isChore } }: Prepared): RunRecord {
  const { id, project } = plan;
  const name = plan.agent?.name ?? plan.command[0] ?? '';
  const summary: RunSummary = {
    id,
    project,
    name,
    preset: plan.agent?.name,
    started: new Date().toISOString(),
    pid: process.pid,
  };
  const hostRun = protection.hostRun.map(({ path }) => path);
  const record = {
    ...summary,
    startTime: processStatus('self')?.startTime,
    hostRun,
    isReviewed: plan.review !== undefined,
    trustedGit: plan.repositories.map(({ commonFolder }) => commonFolder),
  };
  store(join(plan.runFolder, 'run.json'), record);
  if (!isChore) store(join(logsFolder(host), `${id}.json`), summary);
  return record;
}

async function recordedRuns(host: Host): Promise<{ id: string; record?: RunRecord; isLive: boolean }[]> {
  const inspect = async (id: string) => {
    const record = attempt(() => load<RunRecord>(join(runFolderOf(id, host), 'run.json')));
    return { id, record, isLive: await isListening(runFolderOf(id, host)) };
  };
  return Promise.all(listFolder(runsFolder(host)).sort().map(inspect));
}

export const liveRuns = async (host: Host): Promise<RunRecord[]> =>
  (await recordedRuns(host)).flatMap(({ record, isLive }) => (record && isLive ? [record] : []));

/** Does for runs that were killed what they would have done at exit. */
export async function sweepDeadRuns(host: Host): Promise<{ project: string; changes: HostRunChange[] }[]> {
  const swept = [];
  for (const { id, record, isLive } of await recordedRuns(host)) {
    const folder = runFolderOf(id, host);
    // A run makes its folder, then its record, then its socket.
    const mayBeStarting = record
      ? isAlive(record.pid, record.startTime)
      : Date.now() - (lstat(folder)?.mtimeMs ?? 0) < STARTING_MS;
    // Of several starts at once, the one that renames the record does the work.
    const claim = (): boolean =>
      attempt(() => (renameSync(join(folder, 'run.json'), join(folder, 'swept.json')), true)) ?? false;
    if (isLive || mayBeStarting || (record && !claim())) continue;
    if (record && !record.isReviewed) {
      swept.push({ project: record.project, changes: settleAfterCrash(record, host) });
    }
    attempt(() => removeTree(folder));
  }
  return swept.filter(({ changes }) => changes.length > 0);
}

function settleAfterCrash({ id, project, hostRun, trustedGit }: RunRecord, host: Host): HostRunChange[] {
  const files = hostRunFiles([]);
  const found = findHostRun(new ProjectTree(project, compileNameFilter(files), hostRun), files);
  const before = hostRun.map((path) => ({ path }));
  return settleChanges(before, found, { project, folder: setAsideFolderOf(id, host), trustedGit });
}

const loggedRunIds = (host: Host): string[] =>
  listFolder(logsFolder(host))
    .filter((name) => name.endsWith('.json'))
    .map((name) => name.slice(0, -5))
    .sort()
    .reverse();

/** Runs that still have a log, newest first. */
export const loggedRuns = (host: Host): RunSummary[] =>
  loggedRunIds(host).flatMap((id) => load<RunSummary>(join(logsFolder(host), `${id}.json`)) ?? []);

export function pruneLogs(host: Host): void {
  const oldest = new Date(Date.now() - KEPT_DAYS * 86_400_000).toISOString().replace(/\D/g, '').slice(0, 8);
  const expired = loggedRunIds(host).filter(
    (id, index) => (index >= KEPT_LOGS || id < oldest) && !lstat(runFolderOf(id, host)),
  );
  for (const id of expired) {
    for (const ending of ['jsonl', 'jsonl.1', 'json']) {
      rmSync(join(logsFolder(host), `${id}.${ending}`), { force: true });
    }
  }
}
