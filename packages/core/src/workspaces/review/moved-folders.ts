import type { Stats } from 'node:fs';
import { join } from 'node:path';
import { lstat } from '../../host/files.js';
import { foldersAbove, parentOf } from '../../host/names.js';
import { saveState } from '../../state/stored.js';
import { findEntry } from '../../host/tree.js';
import { inLayer, loadList, type Review } from './record.js';

// Moving a folder does not touch the change times of the files in it. So a run with an overlay notes which
// folder is at each path, and a file below any other folder is not the one that the sandbox started from.

type Place = Pick<Review, 'project' | 'folder' | 'layer'>;

/** Stays the same when a folder is renamed, and across a reboot where the file system records a birth time. */
export const identifyFolder = ({ dev, ino, birthtimeMs }: Stats): string =>
  `${ino}:${birthtimeMs || `device-${dev}`}`;

/** `paths` leave out what is inside dependency folders, so that their size does not slow the start. */
export function recordFolders(review: Place, paths: string[]): void {
  const list = paths.flatMap((path) => {
    const stats = lstat(join(review.project, path));
    return stats ? [[path, identifyFolder(stats)]] : [];
  });
  saveState(inLayer(review, 'folders.json'), { list });
}

/** Returns a test of whether a folder, or one above it, may have been moved to its place after `since`. */
export function detectMovedFolders(review: Place, since: number): (folder: string) => boolean {
  const recorded = new Map(loadList<[string, string]>(inLayer(review, 'folders.json')));
  const statIfChanged = (folder: string): Stats | undefined => {
    const stats = folder === '' ? lstat(review.project) : findEntry(review.project, folder)?.stats;
    return stats && stats.ctimeMs >= since ? stats : undefined;
  };
  const wasMovedItself = (folder: string): boolean => {
    const stats = statIfChanged(folder);
    if (!stats) return false;
    if (recorded.has(folder)) return recorded.get(folder) !== identifyFolder(stats);
    // With no record, go by the sign that every move leaves: the folder and its parent have both changed.
    return folder !== '' && statIfChanged(parentOf(folder)) !== undefined;
  };
  const answers = new Map<string, boolean>();
  const askOnce = (folder: string): boolean => {
    const answer = answers.get(folder) ?? wasMovedItself(folder);
    answers.set(folder, answer);
    return answer;
  };
  return (folder) => [folder, ...foldersAbove(folder), ''].some(askOnce);
}
