import { unlinkSync } from 'node:fs';
import { join } from 'node:path';
import { listFolder } from '../host/files.js';
import type { HostRunChange } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import { attempt } from '../text/errors.js';
import { loadState, saveState } from './stored.js';

/** A run's report of host-run files, kept from its end until someone has seen it. */
export interface UnseenReport {
  id: string;
  project: string;
  changes: HostRunChange[];
  wasKilled: boolean;
}

const reportsFolder = (host: Host): string => join(host.folders.state, 'reports');
const reportFileOf = (id: string, host: Host): string => join(reportsFolder(host), `${id}.json`);

/** Whether two projects share files, as a repository and a folder in it do. */
export const projectsOverlap = (one: string, other: string): boolean =>
  isWithin(one, other) || isWithin(other, one);

export const saveUnseenReport = (report: UnseenReport, host: Host): void =>
  saveState(reportFileOf(report.id, host), report);

export function markReportSeen(id: string, host: Host): void {
  attempt(() => unlinkSync(reportFileOf(id, host)));
}

/** A project's unseen reports, oldest first. */
export const listUnseenReports = (project: string, host: Host): UnseenReport[] =>
  listFolder(reportsFolder(host))
    .filter((name) => name.endsWith('.json'))
    .sort()
    .flatMap((name) => attempt(() => loadState<UnseenReport>(join(reportsFolder(host), name))) ?? [])
    .filter((report) => projectsOverlap(report.project, project));
