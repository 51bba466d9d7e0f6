import * as fs from 'node:fs';
import { errnoOf } from '../../text/errors.js';
import type { SaveEntry } from './backup.js';
import { areAlike, readContent, digestEntry, isAtBase, makeFolder, copyContent } from '../../host/content.js';
import { joinRelative, encodePath, foldersAbove, parentOf } from '../../host/names.js';
import { treeOf, type Change, type Review } from './record.js';
import {
  withConfinedPath,
  readEntry,
  ifPresent,
  withConfinedFolder,
  findEntry,
  listNames,
  whereMissing,
  type TreeEntry,
} from '../../host/tree.js';

/** Whether a change is already made, can be made, or conflicts with the project as it is now. */
export function checkChange(review: Review, change: Change): 'applied' | 'ready' | 'conflict' {
  const { path, was, now, baseDigest } = change;
  const { project } = review;
  const own = findEntry(project, path);
  const held = now && findEntry(treeOf(review), path);
  if (!now === !held && areAlike(path, [project, own], [treeOf(review), held])) return 'applied';
  if (isAtBase(own, change) || (own && baseDigest && digestEntry(project, path, own) === baseDigest)) {
    return 'ready';
  }
  // A folder and a file swap places in two steps, and a folder gets its mode in a second one.
  const isHalfway = own
    ? own.kind === 'folder' && now === 'folder' && was !== 'folder'
    : was !== undefined && (was === 'folder') !== (now === 'folder');
  return isHalfway ? 'ready' : 'conflict';
}

/** Where new content comes from, where it goes, and what saves the files that it displaces. */
export interface Transfer {
  project: string;
  source: string;
  /** Names the drafts. */
  id: string;
  save: SaveEntry;
}

export const nameDraft = (id: string): string => `.sbx-draft-${id}`;

/** Removes what an interrupted apply was writing. */
export function removeDrafts(review: Review): void {
  for (const folder of new Set(review.changes.map(({ path }) => parentOf(path)))) {
    const drafts = listNames(review.project, folder).filter((name) =>
      name.startsWith(nameDraft(review.layer)),
    );
    for (const name of drafts) {
      ifPresent(() =>
        withConfinedPath(review.project, joinRelative(folder, name), (draft) =>
          fs.unlinkSync(encodePath(draft)),
        ),
      );
    }
  }
}

/** Makes one change in the project. Returns false if something of the user's is in the way. */
export function writeChange(transfer: Transfer, change: Change): boolean {
  if (change.spells) throw new Error('it is another spelling of a protected path');
  const { path } = change;
  const makeParent = (place: string, folder: string): void =>
    makeFolder(place, findEntry(transfer.source, folder)?.mode ?? 0o755);
  const write = (folder: string): void =>
    whileWritable(folder, () =>
      replaceEntry(transfer, change, folder, `${folder}/${path.split('/').at(-1)}`),
    );
  try {
    withConfinedFolder(transfer.project, parentOf(path), write, { prepare: whereMissing(makeParent) });
    return true;
  } catch (error) {
    const isBehindFile = foldersAbove(path).some(
      (folder) => findEntry(transfer.project, folder)?.kind !== 'folder',
    );
    if (
      errnoOf(error) === 'ENOTEMPTY' ||
      (isBehindFile && ['ENOTDIR', 'ELOOP'].includes(errnoOf(error) ?? ''))
    ) {
      return false;
    }
    throw error;
  }
}

function replaceEntry(
  transfer: Transfer,
  { path, now, ignored }: Change,
  folder: string,
  place: string,
): void {
  const target = encodePath(place);
  const own = readEntry(place);
  const removeOwn = (): void => {
    if (!own) return;
    // Only an empty folder can go, so it is saved once that is known.
    if (own.kind === 'folder') fs.rmdirSync(target);
    transfer.save(path, place, own, true);
    if (own.kind !== 'folder') ifPresent(() => fs.unlinkSync(target));
  };
  if (!now) return removeOwn();
  const held = findEntry(transfer.source, path);
  if (held?.kind !== now) throw new Error('its pending version is gone');
  if (now === 'folder') {
    if (own?.kind !== 'folder') {
      removeOwn();
      fs.mkdirSync(target, 0o700);
    }
    return withConfinedFolder(transfer.project, path, (made) => setMode(made, held), { isAlone: true });
  }
  const draft = `${folder}/${nameDraft(transfer.id)}`;
  try {
    // A restore that was killed may have left one.
    if (readEntry(draft)) fs.unlinkSync(encodePath(draft));
    if (now === 'link') fs.symlinkSync(readContent(transfer.source, path, held), encodePath(draft));
    // Ignored files can be made again, and a flush for each of a dependency folder's would take minutes.
    else {
      withConfinedPath(transfer.source, path, (from) => copyContent(from, draft, held, { flush: !ignored }));
    }
    if (own?.kind === 'folder') removeOwn();
    else if (own) transfer.save(path, place, own, false);
    fs.renameSync(encodePath(draft), target);
  } catch (error) {
    fs.rmSync(encodePath(draft), { force: true });
    throw error;
  }
}

/** Keeps the setgid and sticky bits that the user's folder has, and adds none. */
const setMode = (folder: string, { mode }: TreeEntry): void =>
  fs.chmodSync(encodePath(folder), (fs.statSync(encodePath(folder)).mode & 0o3000) | mode);

/** The sandbox may have made a read-only folder writable for its edit, which is not listed as a change. */
function whileWritable(folder: string, write: () => void): void {
  const { mode } = fs.statSync(encodePath(folder));
  if (mode & 0o200) return write();
  fs.chmodSync(encodePath(folder), mode | 0o200);
  try {
    write();
  } finally {
    fs.chmodSync(encodePath(folder), mode);
  }
}
