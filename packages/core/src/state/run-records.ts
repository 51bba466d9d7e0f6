import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder, lstat } from '../host/files.js';
import type { EarlierFinding, HostRunFile } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { DAY_MS } from '../model/time.js';
import { attempt } from '../text/errors.js';
import { isListening } from './control-socket.js';
import { logsFolder, runFolderOf, runsFolder } from './places.js';
import { loadState, saveState } from './stored.js';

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
  isHelper?: boolean;
  /** The host's folder behind the private home. */
  home?: string;
  projectIdentity?: string;
  /** Paths that `--rw` made writable. */
  granted?: string[];
  hostRunFiles?: HostRunFile[];
  findings?: EarlierFinding[];
}

export function saveRunRecord(record: RunRecord, host: Host): void {
  const { id, project, name, preset, started, pid } = record;
  const summary: RunSummary = { id, project, name, preset, started, pid };
  saveState(join(runFolderOf(id, host), 'run.json'), record);
  if (!record.isHelper) saveState(join(logsFolder(host), `${id}.json`), summary);
}

export async function listRecordedRuns(
  host: Host,
): Promise<{ id: string; record?: RunRecord; isLive: boolean }[]> {
  const inspect = async (id: string) => {
    const record = attempt(() => loadState<RunRecord>(join(runFolderOf(id, host), 'run.json')));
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
  loggedRunIds(host).flatMap((id) => loadState<RunSummary>(join(logsFolder(host), `${id}.json`)) ?? []);

export function pruneLogs(host: Host): void {
  const oldest = new Date(Date.now() - KEPT_DAYS * DAY_MS).toISOString().replace(/\D/g, '').slice(0, 8);
  const expired = loggedRunIds(host).filter(
    (id, index) => (index >= KEPT_LOGS || id < oldest) && !lstat(runFolderOf(id, host)),
  );
  for (const id of expired) {
    for (const ending of ['jsonl', 'jsonl.1', 'json']) {
      const file = join(logsFolder(host), `${id}.${ending}`);
      // Another start may be pruning too.
      if (lstat(file)) attempt(() => unlinkSync(file));
    }
  }
}

export interface Approvals {
  /** For each absolute path that `sbx apply` wrote during a run, a digest of what it wrote. */
  digests: Record<string, string>;
}
