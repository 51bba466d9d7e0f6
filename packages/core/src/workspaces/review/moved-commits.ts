import { join, relative } from 'node:path';
import { isWithin } from '../../model/paths.js';
import { loadCommits, saveCommits } from '../../state/commit-record.js';
import { heldCommitsOf } from './record.js';

/** Has a review's held commits land in the repository at its new path. */
export function repointCommits(folder: string, from: string, to: string): void {
  const record = loadCommits(heldCommitsOf(folder));
  if (!record) return;
  const repoint = (path: string): string => (isWithin(path, from) ? join(to, relative(from, path)) : path);
  const { workTree, gitFolder, commonFolder, alternates } = record.repository;
  const repository = {
    ...record.repository,
    workTree: workTree && repoint(workTree),
    gitFolder: repoint(gitFolder),
    commonFolder: repoint(commonFolder),
    alternates: alternates.map(repoint),
  };
  saveCommits(heldCommitsOf(folder), { ...record, project: to, repository });
}
