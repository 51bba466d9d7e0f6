import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, listFolder, lstat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { realPath } from '../host/paths.js';
import { processStatus } from '../host/processes.js';
import { load, store } from '../host/stored.js';
import type { Prepared } from '../plan/build.js';
import type { EarlierFinding } from '../project/changes.js';
import { identifyFile } from '../project/host-run.js';
import type { HostRunFile } from '../project/host-run-files.js';
import { isListening } from './control-socket.js';
import { logsFolder, runFolderOf, runsFolder } from './places.js';

const KEPT_LOGS = 100;
const KEPT_DAYS = 30;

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
  // Records of the first release lack the rest.
  isChore?: boolean;
  /** The host's folder behind the private home. */
  home?: string;
  projectIdentity?: string;
  /** Paths that `--rw` made writable. */
  granted?: string[];
  hostRunFiles?: HostRunFile[];
  findings?: EarlierFinding[];
}

export function recordRun({ plan, protection, request: { host, isChore } }: Prepared): RunRecord {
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
    isChore,
    home: plan.home.storage,
    projectIdentity: identifyFile(project),
    granted: plan.policy.writable.map(({ path }) => realPath(path)),
    hostRunFiles: protection.hostRunFiles,
    // An editable file's fingerprint is its text, and an inode number may not last until the next start.
    findings: protection.hostRun.map(({ path, kind, identity }) => ({ path, kind, identity })),
  };
  saveRunRecord(record, host);
  return record;
}

export function saveRunRecord(record: RunRecord, host: Host): void {
  const { id, project, name, preset, started, pid } = record;
  const summary: RunSummary = { id, project, name, preset, started, pid };
  store(join(runFolderOf(id, host), 'run.json'), record);
  if (!record.isChore) store(join(logsFolder(host), `${id}.json`), summary);
}

export async function listRecordedRuns(
  host: Host,
): Promise<{ id: string; record?: RunRecord; isLive: boolean }[]> {
  const inspect = async (id: string) => {
    const record = attempt(() => load<RunRecord>(join(runFolderOf(id, host), 'run.json')));
    return { id, record, isLive: await isListening(runFolderOf(id, host)) };
  };
  return Promise.all(listFolder(runsFolder(host)).sort().map(inspect));
}

export const liveRuns = async (host: Host): Promise<RunRecord[]> =>
  (await listRecordedRuns(host)).flatMap(({ record, isLive }) => (record && isLive ? [record] : []));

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
