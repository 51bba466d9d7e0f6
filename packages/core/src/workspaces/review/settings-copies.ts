// Makes the private copies of an agent's project settings, and files what changed in them as pending changes.
import { basename, dirname, join } from 'node:path';
import { cloneEntry, makeFolder, stampEntry } from '../../host/content.js';
import { listFolder, makePrivateFolder, removeTree } from '../../host/files.js';
import { encodePath, foldersAbove } from '../../host/names.js';
import {
  findEntry,
  ifPresent,
  restoreOwnerAccess,
  walkTree,
  withConfinedPath,
  type TreeEntry,
} from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { isWithinAny } from '../../model/paths.js';
import type { RunResult } from '../../model/result.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import { lockFolder } from '../../state/lock.js';
import { reviewFolderOf, settingsCopiesOf } from '../../state/places.js';
import { loadState, saveState } from '../../state/stored.js';
import { SbxError } from '../../text/errors.js';
import { compareWithProject, stampCopy, type Touched } from './compare.js';
import { byPath, closeReview, loadReview, treeOf, type Review } from './record.js';
import { summariseReview } from './summary.js';

interface CopyRecord {
  roots: string[];
  since: number;
  /** Each path with its stamps in the project and in the copy, when it was copied. */
  copied: [path: string, base: string, copy: string][];
}

const WHY = 'the agent takes hooks, commands or permissions from it';

export async function runWithCopies(
  { plan, request: { host } }: PlannedRun,
  roots: string[],
  run: () => Promise<RunResult>,
): Promise<RunResult> {
  const folder = join(settingsCopiesOf(plan.project, host), plan.id);
  const release = await lockFolder(folder, host);
  try {
    makeCopies(folder, roots, plan.project, host);
    const result = await run();
    const review = await fileChanges(folder, plan.project, host);
    return review ? { ...result, pending: summariseReview(review) } : result;
  } finally {
    release?.();
  }
}

/** Files what killed runs left in their copies, and what a run could not file while a review was in use. */
export async function recoverCopies(project: string, host: Host): Promise<void> {
  const all = settingsCopiesOf(project, host);
  for (const id of listFolder(all).sort()) {
    const release = await lockFolder(join(all, id), host);
    if (release) await fileChanges(join(all, id), project, host).finally(release);
  }
}

function listEntries(top: string, roots: string[]): Map<string, TreeEntry> {
  const entries = new Map<string, TreeEntry>();
  for (const root of roots) {
    const entry = findEntry(top, root);
    if (entry) entries.set(root, entry);
    if (entry?.kind === 'folder') walkTree(top, root, (path, inner) => Boolean(entries.set(path, inner)));
  }
  return entries;
}

/** Makes a path in `target`, a folder of sbx's own, what it is in `source`. A folder keeps what it holds. */
function copyEntry(source: string, target: string, path: string): void {
  const entry = findEntry(source, path);
  const present = findEntry(target, path);
  if (entry?.kind === 'folder' && present?.kind === 'folder') return;
  if (present) withConfinedPath(target, path, (place) => removeTree(encodePath(place)));
  if (!entry || entry.kind === 'special' || entry.kind === 'whiteout') return;
  const write = (make: (to: string) => void): void =>
    withConfinedPath(target, path, make, (place) => makeFolder(place, 0o755));
  if (entry.kind === 'folder') write((to) => makeFolder(to, entry.mode));
  else ifPresent(() => withConfinedPath(source, path, (from) => write((to) => cloneEntry(from, to, entry))));
}

function makeCopies(folder: string, roots: string[], project: string, host: Host): void {
  const since = Date.now();
  const tree = makePrivateFolder(join(folder, 'tree'));
  const originals = listEntries(project, roots);
  for (const path of originals.keys()) copyEntry(project, tree, path);
  // What the agent saved in earlier runs holds until the user applies or discards it.
  const review = loadReview(reviewFolderOf(project, host));
  if (review && !review.open) {
    for (const { path, now } of review.changes) {
      // A mount's source must keep its kind, and above all must not become a link.
      const keepsMount = !roots.includes(path) || now === originals.get(path)?.kind;
      const hasPlace = foldersAbove(path).every((above) => findEntry(tree, above)?.kind === 'folder');
      if (isWithinAny(path, roots) && keepsMount && hasPlace) copyEntry(treeOf(review), tree, path);
    }
  }
  const changedRoot = roots.find((root) => !['file', 'folder'].includes(findEntry(tree, root)?.kind ?? ''));
  if (changedRoot) {
    throw new SbxError(
      'setup-failed',
      `${changedRoot} changed while the sandbox was being set up. Try again.`,
    );
  }
  const copied = [...listEntries(tree, roots)].map(([path, entry]) => [
    path,
    stampEntry(originals.get(path)),
    stampCopy(entry),
  ]);
  saveState(join(folder, 'copied.json'), { roots, since, copied });
}

function findTouched(tree: string, { roots, copied }: CopyRecord): Touched {
  restoreOwnerAccess(tree);
  const entries = listEntries(tree, roots);
  const touched: Touched = new Map([...entries].map(([path, entry]) => [path, { entry, base: '' }]));
  for (const [path, base, copy] of copied) {
    const entry = entries.get(path);
    if (entry && stampCopy(entry) === copy) touched.delete(path);
    else touched.set(path, { entry, base });
  }
  return touched;
}

/** Returns the review if the copy added to it. The copy is kept while a run has the review open. */
async function fileChanges(folder: string, project: string, host: Host): Promise<Review | undefined> {
  const record = loadState<CopyRecord>(join(folder, 'copied.json'));
  const touched = record && findTouched(join(folder, 'tree'), record);
  if (!record || !touched?.size) {
    removeTree(folder);
    return undefined;
  }
  const place = { folder: dirname(folder), layer: basename(folder) };
  const reviewFolder = reviewFolderOf(project, host);
  const release = await lockFolder(reviewFolder, host);
  try {
    const earlier = loadReview(reviewFolder) ?? {
      project,
      folder: reviewFolder,
      layer: place.layer,
      changes: [],
      holdsOnlySettings: true,
    };
    if (!release || earlier.open || earlier.isApplying || earlier.project !== project) return undefined;
    const open = {
      method: 'copy' as const,
      since: record.since,
      covered: [],
      uncovered: [],
      hostRunFiles: [],
    };
    const found = compareWithProject({ ...earlier, ...place }, open, touched).map((change) => ({
      ...change,
      hostRun: WHY,
    }));
    makePrivateFolder(treeOf(earlier));
    for (const { path } of found) copyEntry(treeOf(place), treeOf(earlier), path);
    const changes = [...earlier.changes.filter(({ path }) => !touched.has(path)), ...found];
    const review = { ...earlier, changes: changes.sort(byPath) };
    closeReview(review);
    removeTree(folder);
    return found.length > 0 ? review : undefined;
  } finally {
    release?.();
  }
}
