import { execFileSync } from 'node:child_process';
import { linkSync } from 'node:fs';
import { makePrivateFolder } from '../../host/files.js';
import { encodePath, joinRelative } from '../../host/names.js';
import { findSystemProgram } from '../../host/programs.js';
import { findEntry, listNames, walkTree } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { succeeds } from '../../text/errors.js';
import type { Touched } from './compare.js';
import { withOverlayView } from './overlay-view.js';
import { inLayer, treeOf, type Review } from './record.js';

/** Returns a function that marks a path of the upper folder as deleted. Node has no mknod(), but can link. */
export function createWhiteoutMaker(review: Review): (place: string) => void {
  let count = 0;
  const model = (): string => inLayer(review, `whiteouts/${count}`);
  return (place) => {
    if (count > 0 && succeeds(() => linkSync(model(), encodePath(place)))) return;
    // Make a new whiteout to link to: there is none yet, or the last has reached the limit on hard links.
    count++;
    makePrivateFolder(inLayer(review, 'whiteouts'));
    execFileSync(findSystemProgram('mknod') ?? '/bin/mknod', [model(), 'c', '0', '0'], { env: {} });
    linkSync(model(), encodePath(place));
  };
}

/** What the sandbox wrote or deleted. Only the paths in the overlay's upper folder are read in the project. */
export async function findTouchedInOverlay(review: Review, host: Host): Promise<Touched> {
  const { project } = review;
  const touched: Touched = new Map();
  const folders: string[] = [];
  const deleteBelow = (folder: string): void =>
    walkTree(project, folder, (path) => void touched.set(path, {}));
  walkTree(treeOf(review), '', (path, entry) => {
    touched.set(path, { entry });
    if (entry.kind === 'folder') folders.push(path);
    else deleteBelow(path);
  });

  // A folder that was removed and made again is opaque: it hides the project's. The mark is an extended
  // attribute, which Node cannot read, so the kernel is asked whether anything of the project's shows through.
  const unmentioned = folders
    .map((folder) => listNames(project, folder).map((name) => joinRelative(folder, name)))
    .map((paths) => paths.filter((path) => !touched.has(path)))
    .filter((paths) => paths.length > 0);
  if (unmentioned.length === 0) return touched;
  const hidden = await withOverlayView(project, treeOf(review), host, (view) =>
    unmentioned.filter((paths) => !paths.some((path) => findEntry(view, path))).flat(),
  );
  for (const path of hidden) {
    touched.set(path, {});
    deleteBelow(path);
  }
  return touched;
}
