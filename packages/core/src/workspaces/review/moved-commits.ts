import { loadCommits, repointRecord, saveCommits } from '../../state/commit-record.js';
import { heldCommitsOf } from './record.js';

/** Has a review's held commits land in the repository at its new path. */
export function repointCommits(folder: string, from: string, to: string): void {
  const record = loadCommits(heldCommitsOf(folder));
  if (record) saveCommits(heldCommitsOf(folder), repointRecord({ ...record, project: from }, to));
}
