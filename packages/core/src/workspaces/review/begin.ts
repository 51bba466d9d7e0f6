import { chmodSync, linkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { cloneEntry, makeFolder } from '../../host/content.js';
import { makePrivateFolder, removeTree, stat } from '../../host/files.js';
import { encodePath, foldersAbove } from '../../host/names.js';
import { realPath } from '../../host/paths.js';
import { withProgress } from '../../host/progress.js';
import { findEntry, readEntry, withConfinedPath } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { isWithin } from '../../model/paths.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import { attempt, SbxError, succeeds } from '../../text/errors.js';
import { printable, shellWord } from '../../text/printable.js';
import { copyProject } from './copy.js';
import { createWhiteoutMaker } from './overlay.js';
import { isReviewed } from './plan.js';
import { inLayer, removeOlderLayers, saveReview, treeOf, type OpenRun, type Review } from './record.js';

/**
 * Makes a run's layer, with what is pending in it. Each run gets a fresh layer,
 * so that only the listed changes carry over from an earlier run.
 */
export function beginReview(planned: PlannedRun, folder: string, earlier?: Review): void {
  const { host } = planned.request;
  const { project, id: layer } = planned.plan;
  const review: Review = { changes: [], ...earlier, project, folder, layer, holdsOnlySettings: undefined };
  try {
    const open = describeRun(planned);
    refuseLostMountPoints(review, open, host);
    chmodSync(makePrivateFolder(treeOf(review)), (stat(project)?.mode ?? 0) | 0o700);
    if (open.method === 'copy') {
      withProgress('copying the project for review', () => copyProject(review, open));
    } else makePrivateFolder(inLayer(review, 'work'));
    if (earlier) withProgress('carrying pending changes over', () => carryOver(earlier, review, open));
    saveReview({ ...review, open });
    removeOlderLayers(review);
  } catch (error) {
    attempt(() => removeTree(earlier ? join(folder, layer) : folder));
    throw error;
  }
}

function describeRun({ plan, protection }: PlannedRun): OpenRun {
  const { project } = plan;
  const inside = plan.mounts.filter(({ path }) => path !== project && isWithin(path, project));
  const pathsOf = (writable: boolean): string[] =>
    inside
      .filter((mount) => isReviewed(mount, project) === writable)
      .map(({ path }) => relative(project, path));
  const behindLinks = protection.hostRun.flatMap(({ path, why }) => {
    const target = relative(project, realPath(join(project, path)));
    return target === path ? [] : [{ path: target, why }];
  });
  return {
    method: plan.review ?? 'copy',
    since: Date.now(),
    covered: pathsOf(false),
    uncovered: pathsOf(true),
    hostRunFiles: [...protection.hostRunFiles, ...behindLinks],
  };
}

/** A mount on a path that a pending change removed would make a file there, or follow the sandbox's link. */
function refuseLostMountPoints({ project, changes }: Review, open: OpenRun, { sbx }: Host): void {
  const needed = new Set(
    [...open.covered, ...open.uncovered].flatMap((path) => [path, ...foldersAbove(path)]),
  );
  const lost = changes.find(({ path, now }) => needed.has(path) && now !== findEntry(project, path)?.kind);
  if (!lost) return;
  const path = shellWord(printable(join(project, lost.path)));
  throw new SbxError(
    'bad-input',
    `a pending change removes ${path}, which this run must protect. First run ${sbx} apply or ${sbx} discard ${path}`,
  );
}

function carryOver(earlier: Review, review: Review, { method }: OpenRun): void {
  const markDeleted = createWhiteoutMaker(review);
  const replaced = new Set<string>();
  const makeParent = (place: string, path: string): void => {
    const own = findEntry(review.project, path);
    makeFolder(place, own?.kind === 'folder' ? own.mode : 0o755);
  };
  for (const { path, now } of review.changes) {
    if (now !== 'folder') replaced.add(path);
    const isMoot = foldersAbove(path).some((folder) => replaced.has(folder));
    if (isMoot || (!now && (method === 'copy' || !findEntry(review.project, path)))) continue;
    const lay = (to: string): void =>
      now ? withConfinedPath(treeOf(earlier), path, (from) => share(from, to)) : markDeleted(to);
    withConfinedPath(treeOf(review), path, lay, makeParent);
  }
}

function share(from: string, to: string): void {
  const entry = readEntry(from);
  if (entry?.kind === 'folder') {
    if (readEntry(to)) chmodSync(encodePath(to), entry.mode);
    else makeFolder(to, entry.mode);
  } else if (entry) {
    // link() follows a symbolic link on some systems.
    const isLinked = entry.kind === 'file' && succeeds(() => linkSync(encodePath(from), encodePath(to)));
    if (!isLinked) cloneEntry(from, to, entry);
  }
}
