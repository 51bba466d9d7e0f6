import { join } from 'node:path';
import { lstat } from '../host/files.js';
import type { EarlierFinding, HostRunChange, HostRunFinding } from '../model/host-run.js';
import { hasName } from './classify-host-run.js';
import { defuseFindings, type RunBounds } from './defuse.js';

/** Compares the host-run files before and after a run, and sets aside the new ones that cannot wait. */
export async function settleChanges(
  before: EarlierFinding[],
  after: HostRunFinding[],
  bounds: RunBounds,
): Promise<HostRunChange[]> {
  const known = new Map(before.map((finding) => [finding.path, finding]));
  const differing = after.filter(({ path, fingerprint }) => {
    const earlier = known.get(path);
    return !earlier || (earlier.fingerprint ?? fingerprint) !== fingerprint;
  });
  const appeared =
    differing.length > 0 ? await defuseFindings(differing, { before: known, after }, bounds) : [];
  // A manifest that lost its `sbx` key, or a config whose link is gone, no longer restricts the next run.
  const remaining = new Set(after.map(({ path }) => path));
  const lost = before
    .filter(({ path, fingerprint }) => fingerprint && !remaining.has(path))
    .filter(({ path, link }) => link || (hasName(path, 'package.json') && lstat(join(bounds.project, path))))
    .map(({ path, why = '' }): HostRunChange => ({ path, why, change: 'changed', setAside: [] }));
  return [...appeared, ...lost].sort((a, b) => (a.path < b.path ? -1 : 1));
}
