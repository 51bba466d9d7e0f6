import { join, relative } from 'node:path';
import { cloneEntry, makeFolder } from '../../host/content.js';
import { makePrivateFolder, MEGABYTE, removeTree } from '../../host/files.js';
import { joinRelative } from '../../host/names.js';
import { findEntry, readEntry, withConfinedPath, type TreeEntry } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import {
  keptFilesOf,
  savedIndexOf,
  saveUndoRecord,
  UNDO_LIMITS,
  undoFolderOf,
  type UndoRecord,
} from '../../state/undo-records.js';
import { attempt, messageOf, succeeds } from '../../text/errors.js';
import { abridged, printable } from '../../text/printable.js';
import { gitFolderOf } from '../git-layout.js';
import { readTreeStatus, type Status } from './status.js';

type Subject = Pick<Plan, 'id' | 'project' | 'repositories'>;

/** The status of the project's own repository, begun before there is a plan. */
interface EarlyStatus {
  gitFolder: string;
  status: Promise<Status>;
}

/**
 * Starts git at once, so that it runs while sbx surveys the project. The function that it returns records what git
 * alone could not give back, and returns what to tell the user. A failure does not stop the run.
 */
export function beginUndoRecord(
  project: string,
  agent: string,
  host: Host,
): (plan: Subject) => Promise<string[]> {
  const gitFolder = gitFolderOf(join(project, '.git'));
  let early: EarlyStatus | undefined;
  if (gitFolder) {
    const status = readTreeStatus({ workTree: project, gitFolder }, project, host);
    // The record reports a failure.
    status.catch(() => {});
    early = { gitFolder, status };
  }
  return (plan) => recordForUndo(plan, agent, host, early);
}

export async function recordForUndo(
  plan: Subject,
  agent: string,
  host: Host,
  early?: EarlyStatus,
): Promise<string[]> {
  const { id, project } = plan;
  if (!plan.repositories.some(({ workTree }) => workTree === project)) return [];
  const folder = undoFolderOf(id, project, host);
  try {
    const record = await writeRecord(plan, folder, host, early);
    saveUndoRecord({ ...record, agent }, project, host);
    return record.notKept.length > 0 ? [describeNotKept(record.notKept, host.sbx)] : [];
  } catch (error) {
    attempt(() => removeTree(folder));
    return [`${host.sbx} undo will not work for this run: ${printable(messageOf(error))}`];
  }
}

export function describeNotKept(paths: string[], sbx: string): string {
  const { fileMegabytes, totalMegabytes, files, markedFiles } = UNDO_LIMITS;
  return (
    `too large to keep for ${sbx} undo, or unreadable: ${abridged(paths.map(printable), 5)}. ` +
    `The limits are ${fileMegabytes} MB for a file, and ${totalMegabytes} MB or ${files} files in all, ` +
    `${markedFiles} of them marked assume-unchanged or skip-worktree.`
  );
}

async function writeRecord(
  { id, project, repositories }: Subject,
  folder: string,
  host: Host,
  early?: EarlyStatus,
): Promise<UndoRecord> {
  const created = new Date().toISOString();
  const record: UndoRecord = { id, created, repositories: [], absent: [], ignored: [], notKept: [] };
  const changed = new Set<string>();
  makePrivateFolder(keptFilesOf(folder));
  const outermostFirst = repositories
    .flatMap(({ workTree, gitFolder }) =>
      workTree && isWithin(workTree, project) ? { workTree, gitFolder } : [],
    )
    .sort((a, b) => a.workTree.length - b.workTree.length);
  for (const { workTree, gitFolder } of outermostFirst) {
    const path = relative(project, workTree);
    if (record.ignored.some((ignored) => isWithin(path, ignored))) continue;
    const readStatus = async (): Promise<Status> => {
      if (path === '' && early?.gitFolder === gitFolder) return early.status;
      return readTreeStatus({ workTree, gitFolder }, project, host);
    };
    // A nested repository that git cannot read does not cost the project its record.
    const status = await (path === '' ? readStatus() : readStatus().catch(() => undefined));
    if (!status) {
      record.notKept.push(path);
      continue;
    }
    const index = readEntry(join(gitFolder, 'index'));
    if (index) cloneEntry(join(gitFolder, 'index'), savedIndexOf(folder, record.repositories.length), index);
    record.repositories.push({ path, gitFolder });
    for (const line of status.lines) {
      const name = joinRelative(path, line.slice(3).replace(/\/$/, ''));
      if (line.startsWith('!!')) record.ignored.push(name);
      else changed.add(name);
    }
    // With core.ignoreStat every file is marked, and copying them all would slow each start.
    const isTooMany = status.marked.length > UNDO_LIMITS.markedFiles;
    for (const name of status.marked.map((each) => joinRelative(path, each))) {
      if (!isTooMany) changed.add(name);
      else if (!changed.has(name)) record.notKept.push(name);
    }
  }
  keepFiles([...changed], project, keptFilesOf(folder), record);
  return record;
}

/** The smallest first, so that one data set does not crowd out the source. */
function keepFiles(paths: string[], project: string, kept: string, record: UndoRecord): void {
  const files: { path: string; entry: TreeEntry }[] = [];
  for (const path of paths) {
    let entry = undefined as TreeEntry | undefined;
    if (!succeeds(() => (entry = findEntry(project, path)))) record.notKept.push(path);
    else if (entry?.kind === 'file' || entry?.kind === 'link') files.push({ path, entry });
    else record.absent.push(path);
  }
  files.sort((a, b) => a.entry.stats.size - b.entry.stats.size);
  const makeParent = (place: string, path: string): void =>
    makeFolder(place, findEntry(project, path)?.mode ?? 0o755);
  let total = 0;
  for (const [position, { path, entry }] of files.entries()) {
    total += entry.stats.size;
    const fits =
      position < UNDO_LIMITS.files &&
      entry.stats.size <= UNDO_LIMITS.fileMegabytes * MEGABYTE &&
      total <= UNDO_LIMITS.totalMegabytes * MEGABYTE;
    const copy = (from: string): void =>
      withConfinedPath(kept, path, (to) => cloneEntry(from, to, entry), makeParent);
    if (!fits || !succeeds(() => withConfinedPath(project, path, copy))) record.notKept.push(path);
  }
}
