import { join } from 'node:path';
import { lstat } from '../host/files.js';
import type { EarlierFinding, HostRunChange, HostRunFile, HostRunFinding } from '../model/host-run.js';
import { hasName } from './classify-host-run.js';
import { defuseFindings, type RunBounds } from './defuse.js';

/** Compares the host-run files before and after a run, and sets aside the new ones that cannot wait. */
export async function settleChanges(
  before: EarlierFinding[],
  after: HostRunFinding[],
  bounds: RunBounds,
  files: HostRunFile[],
): Promise<HostRunChange[]> {
  const known = new Map(before.map((finding) => [finding.path, finding]));
  const differing = after.filter(({ path, fingerprint }) => {
    const earlier = known.get(path);
    return !earlier || (earlier.fingerprint ?? fingerprint) !== fingerprint;
  });
  const others = differing.filter(({ kind }) => kind !== 'variables');
  const appeared = others.length > 0 ? await defuseFindings(others, { before: known, after }, bounds) : [];
  for (const { path } of differing.filter(({ kind }) => kind === 'variables')) {
    const { judgeVariableFile } = await import('./judge-variables.js');
    const why = judgeVariableFile(bounds.project, path, files);
    if (why) appeared.push({ path, why, change: known.has(path) ? 'changed' : 'new', setAside: [] });
  }
  // A manifest that lost its `sbx` key, or a config whose link is gone, no longer restricts the next run.
  const remaining = new Set(after.map(({ path }) => path));
  const lost = before
    .filter(({ path, fingerprint }) => fingerprint && !remaining.has(path))
    .filter(({ path, link }) => link || (hasName(path, 'package.json') && lstat(join(bounds.project, path))))
    .map(({ path, why = '' }): HostRunChange => ({ path, why, change: 'changed', setAside: [] }));
  return [...appeared, ...lost].sort((a, b) => (a.path < b.path ? -1 : 1));
}
