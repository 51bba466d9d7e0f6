import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { cloneEntry } from '../host/content.js';
import { stat } from '../host/files.js';
import { ifPresent, readEntry, withConfinedPath } from '../host/tree.js';
import type { Plan } from '../model/plan.js';
import { errnoOf } from '../text/errors.js';

/** Makes the copies that stand in for read-only folders which ignore case. */
export function writeCaseCopies(plan: Plan): void {
  for (const { path: top, from, copy } of plan.mounts) {
    if (!copy || !from) continue;
    const placeOf = (path: string): string => {
      const place = join(from, relative(top, path));
      mkdirSync(dirname(place), { recursive: true });
      return place;
    };
    for (const path of copy.mountPoints) {
      if (stat(path)?.isDirectory() ?? true) mkdirSync(placeOf(path), { recursive: true });
      else writeFileSync(placeOf(path), '');
    }
    for (const path of copy.files) copyFile(top, relative(top, path), placeOf(path));
  }
}

/** Follows no link on the way. A file that is gone or unreadable is left out. */
function copyFile(root: string, path: string, to: string): void {
  const copy = (source: string): void => {
    const entry = readEntry(source);
    if (entry?.kind === 'file' || entry?.kind === 'link') cloneEntry(source, to, entry);
  };
  try {
    ifPresent(() => withConfinedPath(root, path, copy));
  } catch (error) {
    if (errnoOf(error) !== 'EACCES') throw error;
  }
}
