import * as fs from 'node:fs';
import { errnoOf } from '../errors.js';
import type { SaveEntry } from './backup.js';
import { areAlike, contentOf, digestOf, isAtBase, makeFolder, pour } from './content.js';
import { below, bytesOf, foldersAbove, parentOf } from './names.js';
import { treeOf, type Change, type Review } from './record.js';
import { at, entryAt, ifPresent, inFolder, lookUp, namesIn, whereMissing, type Entry } from './tree.js';

/** Where a change stands against the project as it is now. */
export function stateOf(review: Review, change: Change): 'applied' | 'ready' | 'conflict' {
  const { path, was, now, baseDigest } = change;
  const { project } = review;
  const own = lookUp(project, path);
  const held = now && lookUp(treeOf(review), path);
  if (!now === !held && areAlike(path, [project, own], [treeOf(review), held])) return 'applied';
  if (isAtBase(own, change) || (own && baseDigest && digestOf(project, path, own) === baseDigest)) {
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

export const draftName = (id: string): string => `.sbx-draft-${id}`;

/** Removes what an interrupted apply was writing. */
export function removeDrafts(review: Review): void {
  for (const folder of new Set(review.changes.map(({ path }) => parentOf(path)))) {
    const drafts = namesIn(review.project, folder).filter((name) => name.startsWith(draftName(review.layer)));
    for (const name of drafts) {
      ifPresent(() => at(review.project, below(folder, name), (draft) => fs.unlinkSync(bytesOf(draft))));
    }
  }
}

/** Makes one change in the project. Returns false if something of the user's is in the way. */
export function land(transfer: Transfer, change: Change): boolean {
  if (change.spells) throw new Error('it is another spelling of a protected path');
  const { path } = change;
  const makeParent = (place: string, folder: string): void =>
    makeFolder(place, lookUp(transfer.source, folder)?.mode ?? 0o755);
  const write = (folder: string): void =>
    whileWritable(folder, () =>
      replaceEntry(transfer, change, folder, `${folder}/${path.split('/').at(-1)}`),
    );
  try {
    inFolder(transfer.project, parentOf(path), write, whereMissing(makeParent));
    return true;
  } catch (error) {
    const isBehindFile = foldersAbove(path).some(
      (folder) => lookUp(transfer.project, folder)?.kind !== 'folder',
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
  const target = bytesOf(place);
  const own = entryAt(place);
  const removeOwn = (): void => {
    if (!own) return;
    // Only an empty folder can go, so it is saved once that is known.
    if (own.kind === 'folder') fs.rmdirSync(target);
    transfer.save(path, place, own, true);
    if (own.kind !== 'folder') ifPresent(() => fs.unlinkSync(target));
  };
  if (!now) return removeOwn();
  const held = lookUp(transfer.source, path);
  if (held?.kind !== now) throw new Error('its pending version is gone');
  if (now === 'folder') {
    if (own?.kind !== 'folder') {
      removeOwn();
      fs.mkdirSync(target, 0o700);
    }
    return inFolder(transfer.project, path, (made) => setMode(made, held));
  }
  const draft = `${folder}/${draftName(transfer.id)}`;
  try {
    // A restore that was killed may have left one.
    if (entryAt(draft)) fs.unlinkSync(bytesOf(draft));
    if (now === 'link') fs.symlinkSync(contentOf(transfer.source, path, held), bytesOf(draft));
    // Ignored files can be made again, and a flush for each of a dependency folder's would take minutes.
    else at(transfer.source, path, (from) => pour(from, draft, held, { flush: !ignored }));
    if (own?.kind === 'folder') removeOwn();
    else if (own) transfer.save(path, place, own, false);
    fs.renameSync(bytesOf(draft), target);
  } catch (error) {
    fs.rmSync(bytesOf(draft), { force: true });
    throw error;
  }
}

/** Keeps the setgid and sticky bits that the user's folder has, and adds none. */
const setMode = (folder: string, { mode }: Entry): void =>
  fs.chmodSync(bytesOf(folder), (fs.statSync(bytesOf(folder)).mode & 0o3000) | mode);

/** The sandbox may have made a read-only folder writable for its edit, which is not listed as a change. */
function whileWritable(folder: string, write: () => void): void {
  const { mode } = fs.statSync(bytesOf(folder));
  if (mode & 0o200) return write();
  fs.chmodSync(bytesOf(folder), mode | 0o200);
  try {
    write();
  } finally {
    fs.chmodSync(bytesOf(folder), mode);
  }
}
