import { loadCommits, repointRecord, saveCommits } from '../../state/commit-record.js';
import { heldCommitsOf } from './record.js';

/** Points a review's held commits at the repository's new path. */
export function repointCommits(folder: string, from: string, to: string): void {
  const record = loadCommits(heldCommitsOf(folder));
  if (record) saveCommits(heldCommitsOf(folder), repointRecord({ ...record, project: from }, to));
}
