import { join } from 'node:path';
import { isWithinAny } from '../../model/paths.js';
import { whyHostRuns } from '../../project/classify-host-run.js';
import type { CommitRecord } from '../../state/commit-record.js';
import { addLanded } from '../../state/landed.js';
import { loadState, saveState } from '../../state/stored.js';
import { decodeName, formatRange, joinLines, splitLines } from './git.js';
import { listChangesBetween, listChangesIn, type TreeChange } from './stage.js';
import type { GitSync } from './update.js';

// Tells the user's versions of protected files from those that a sandbox made.

/** A file's content as git has it. A missing file has the mode 000000. */
export type Version = Pick<TreeChange, 'path' | 'mode' | 'id'>;

type Source = Pick<GitSync, 'git' | 'record' | 'known' | 'host'>;

export const isMissing = ({ mode }: Pick<Version, 'mode'>): boolean => Number(mode) === 0;
const keyOf = (version: Version): string =>
  isMissing(version) ? `missing ${version.path}` : `${version.mode} ${version.id} ${version.path}`;

/** It lies in the user's git folder, so it moves with the repository and no sandbox can write it. */
const ledgerOf = (commonFolder: string): string => join(commonFolder, 'sbx-made.json');
export const loadLedger = (commonFolder: string): string[] =>
  loadState<{ versions: string[] }>(ledgerOf(commonFolder))?.versions ?? [];

export function addToLedger(commonFolder: string, keys: string[]): void {
  if (keys.length === 0) return;
  saveState(ledgerOf(commonFolder), { versions: [...new Set([...loadLedger(commonFolder), ...keys])] });
}

const isProtected = ({ hostRunFiles, hidden, checkouts }: CommitRecord, { path, mode }: Version): boolean =>
  whyHostRuns(
    decodeName(path),
    mode === '120000',
    hostRunFiles.filter(({ editable }) => !editable),
  ) !== undefined || isWithinAny(decodeName(path), [...hidden, ...(checkouts?.[0]?.skipped ?? [])]);

/** Those of the versions that were on the user's local branches at the start, and that no sandbox made. */
export async function selectUsersOwn(
  { git, record }: Source,
  versions: Version[],
  tip?: string,
): Promise<Version[]> {
  const branches = record.progress?.branches ?? [];
  const made = new Set(loadLedger(record.repository.commonFolder));
  const candidates = versions.filter((version) => !made.has(keyOf(version)));
  if (candidates.length === 0 || branches.length === 0) return [];
  const paths = [...new Set(candidates.map(({ path }) => decodeName(path)))];
  const commits = await git(['rev-list', '--full-history', '--stdin', '--', ...paths], joinLines(branches));
  const own = new Set(
    (await listChangesIn(git, commits, paths)).filter((each) => !isMissing(each)).map(keyOf),
  );
  if (tip && candidates.some(isMissing)) {
    // Every file was missing once, so that counts only in the user's commits that `tip` is built on.
    const listing = splitLines(
      await git(['rev-list', '--boundary', '--stdin'], formatRange([tip], branches)),
    );
    const bases = listing.length > 0 ? listing.filter((line) => line.startsWith('-')) : [tip];
    for (const base of bases) {
      const names = await git(['ls-tree', '-r', '-z', '--name-only', base.replace('-', ''), '--', ...paths]);
      const present = new Set(names.split('\0'));
      for (const each of candidates) if (isMissing(each) && !present.has(each.path)) own.add(keyOf(each));
    }
  }
  return candidates.filter((version) => own.has(keyOf(version)));
}

async function omitUsersOwn(source: Source, changes: Version[]): Promise<Version[]> {
  const own = new Set(
    await selectUsersOwn(
      source,
      changes.filter((each) => isProtected(source.record, each)),
    ),
  );
  return changes.filter((each) => !own.has(each));
}

/** Notes what the sandbox's commits hold, before any ref of the user's leads to them. */
export async function recordMade(source: Source, tips: string[]): Promise<void> {
  if (tips.length === 0) return;
  const { git, record, known, host } = source;
  const commits = await git(['rev-list', '--stdin'], formatRange(tips, known));
  const { progress } = record;
  if (progress) progress.made = [...new Set([...(progress.made ?? []), ...splitLines(commits)])];
  const made = await omitUsersOwn(source, await listChangesIn(git, commits));
  addLanded(record.id, host, { blobs: made.map(({ id }) => id) });
  const keys = made.filter((each) => isProtected(record, each)).map(keyOf);
  addToLedger(record.repository.commonFolder, keys);
}

/** The sandbox chose where a ref goes, so being in HEAD does not show that what it brings is the user's. */
export async function recordMove(source: Source, from: string | undefined, to: string): Promise<void> {
  const brought = await omitUsersOwn(source, await listChangesBetween(source.git, from, to));
  addLanded(source.record.id, source.host, { blobs: brought.map(({ id }) => id) });
}

/** What the user has applied is theirs from then on. */
export function acceptVersions(commonFolder: string, versions: Version[]): void {
  const accepted = new Set(versions.map(keyOf));
  saveState(ledgerOf(commonFolder), {
    versions: loadLedger(commonFolder).filter((key) => !accepted.has(key)),
  });
}
