import { join } from 'node:path';
import { randomName } from '../host/files.js';
import { listFolderIfExists } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { projectKey } from './stored.js';

/** Ids sort by start time: 20261225-094358-123ab. */
export function newRunId(now = new Date()): string {
  const digits = now.toISOString().replace(/\D/g, '');
  return `${digits.slice(0, 8)}-${digits.slice(8, 14)}-${digits.slice(14)}${randomName().slice(0, 4)}`;
}

export const runsFolder = (host: Host): string => join(host.folders.state, 'runs');
export const runFolderOf = (id: string, host: Host): string => join(runsFolder(host), id);
export const approvalsFileOf = (id: string, host: Host): string =>
  join(runFolderOf(id, host), 'approved.json');
export const logsFolder = (host: Host): string => join(host.folders.state, 'logs');
export const logFileOf = (id: string, host: Host): string => join(logsFolder(host), `${id}.jsonl`);
export const setAsideFolderOf = (id: string, host: Host): string => join(host.folders.state, 'set-aside', id);
export const reviewFolderOf = (project: string, host: Host): string =>
  join(host.folders.state, 'reviews', projectKey(project));
export const settingsCopiesOf = (project: string, host: Host): string =>
  join(host.folders.state, 'settings-copies', projectKey(project));
export const commitsFolderOf = (project: string, host: Host): string =>
  join(host.folders.state, 'commits', projectKey(project));

/** Whether a project has work waiting. A project's key costs a hash, which most starts can do without. */
export function hasWaiting(
  kind: 'reviews' | 'commits' | 'settings-copies',
  project: string,
  host: Host,
): boolean {
  const keys = listFolderIfExists(join(host.folders.state, kind));
  return keys.length > 0 && keys.includes(projectKey(project));
}
