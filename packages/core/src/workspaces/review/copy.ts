import { accessSync, constants, writeFileSync } from 'node:fs';
import { cloneEntry, makeFolder, stampEntry } from '../../host/content.js';
import { encodePath } from '../../host/names.js';
import { ifPresent, readEntry, walkTree, withConfinedPath, type TreeEntry } from '../../host/tree.js';
import { saveState } from '../../state/stored.js';
import { SbxError, succeeds } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { compileCoverTest, stampCopy, type Touched } from './compare.js';
import { inLayer, loadList, treeOf, type OpenRun, type Review } from './record.js';

/** A path with its stamps in the project and in the copy, at the time of copying. */
type Copied = [path: string, base: string, copy: string];

/** Copies the project, without the paths that are pending. What mounts cover is left empty: no secret is copied. */
export function copyProject(review: Review, open: OpenRun): void {
  const pending = new Map(review.changes.map(({ path, now }) => [path, now]));
  const isCovered = compileCoverTest(open);
  const copied: Copied[] = [];
  walkTree(review.project, '', (path, entry, from) => {
    const isFolder = entry.kind === 'folder';
    if (pending.has(path) && !(isFolder && pending.get(path) === 'folder')) return false;
    const isMountPoint = isCovered(path);
    if (!isMountPoint && !canCopy(from, entry)) return false;
    withConfinedPath(treeOf(review), path, (to) => {
      if (isFolder) makeFolder(to, entry.mode);
      else if (isMountPoint) writeFileSync(encodePath(to), '', { flag: 'wx' });
      else ifPresent(() => cloneEntry(from, to, entry));
      const copy = readEntry(to);
      if (copy) copied.push([path, stampEntry(entry), stampCopy(copy)]);
    });
    return !isMountPoint;
  });
  saveState(inLayer(review, 'copied.json'), { list: copied });
}

function canCopy(place: string, { kind }: TreeEntry): boolean {
  if (kind !== 'file' && kind !== 'folder') return kind === 'link';
  const needed = constants.R_OK | (kind === 'folder' ? constants.X_OK : 0);
  return succeeds(() => accessSync(encodePath(place), needed));
}

/** What the sandbox wrote or deleted in the copy. */
export function findTouchedInCopy(review: Review): Touched {
  const copied = loadList<Copied>(inLayer(review, 'copied.json'));
  if (!copied) {
    const advice = 'Copy what you need from the tree folder in it, then delete it.';
    throw new SbxError(
      'setup-failed',
      `the list of copied files in ${quoted(review.folder)} is damaged. ${advice}`,
    );
  }
  const unseen = new Map(copied.map(([path, base, copy]) => [path, { base, copy }]));
  const pending = new Set(review.changes.map(({ path }) => path));
  const touched: Touched = new Map([...pending].map((path) => [path, {}]));
  walkTree(treeOf(review), '', (path, entry) => {
    const { base = '', copy } = unseen.get(path) ?? {};
    unseen.delete(path);
    if (pending.has(path) || copy !== stampCopy(entry)) touched.set(path, { entry, base });
  });
  for (const [path, { base }] of unseen) touched.set(path, { base });
  return touched;
}
