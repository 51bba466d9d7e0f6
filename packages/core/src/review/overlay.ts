import { execFileSync } from 'node:child_process';
import { linkSync } from 'node:fs';
import { attempt, makePrivateFolder } from '../host/files.js';
import type { Host } from '../host/host.js';
import { findSystemProgram } from '../host/programs.js';
import type { Touched } from './compare.js';
import { below, bytesOf } from './names.js';
import { throughOverlay } from './overlay-view.js';
import { inLayer, treeOf, type Review } from './record.js';
import { lookUp, namesIn, walk } from './tree.js';

/** Returns a function that marks a path of the upper folder as deleted. Node has no mknod(), but can link. */
export function whiteouts(review: Review): (place: string) => void {
  let count = 0;
  const model = (): string => inLayer(review, `whiteouts/${count}`);
  return (place) => {
    if (count > 0 && attempt(() => (linkSync(model(), bytesOf(place)), true))) return;
    // The first one, or the last one has all the links that it can have.
    count++;
    makePrivateFolder(inLayer(review, 'whiteouts'));
    execFileSync(findSystemProgram('mknod') ?? '/bin/mknod', [model(), 'c', '0', '0'], { env: {} });
    linkSync(model(), bytesOf(place));
  };
}

/** What the sandbox wrote or deleted. It reads the upper folder, and of the project only what that names. */
export async function touchedInOverlay(review: Review, host: Host): Promise<Touched> {
  const { project } = review;
  const touched: Touched = new Map();
  const folders: string[] = [];
  const deleteBelow = (folder: string): void => walk(project, folder, (path) => void touched.set(path, {}));
  walk(treeOf(review), '', (path, entry) => {
    touched.set(path, { entry });
    if (entry.kind === 'folder') folders.push(path);
    else deleteBelow(path);
  });

  // A folder that was removed and made again is opaque: it hides the project's. The mark is an extended
  // attribute, which Node cannot read, so the kernel is asked whether anything of the project's shows through.
  const unmentioned = folders
    .map((folder) => namesIn(project, folder).map((name) => below(folder, name)))
    .map((paths) => paths.filter((path) => !touched.has(path)))
    .filter((paths) => paths.length > 0);
  if (unmentioned.length === 0) return touched;
  const hidden = await throughOverlay(project, treeOf(review), host, (view) =>
    unmentioned.filter((paths) => !paths.some((path) => lookUp(view, path))).flat(),
  );
  for (const path of hidden) {
    touched.set(path, {});
    deleteBelow(path);
  }
  return touched;
}
