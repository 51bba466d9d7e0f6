import { readFileSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { copyContent } from '../../host/content.js';
import { digest } from '../../host/digest.js';
import { lstat, makePrivateFolder, replaceFile } from '../../host/files.js';
import { findEntry, withConfinedPath } from '../../host/tree.js';
import { isWithinAny } from '../../model/paths.js';
import { privateGitOf, type Checkout } from '../../state/commit-record.js';
import { SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import { borrowCollected, decodeName, type Git } from './git.js';
import { keepIndexTime } from './stage.js';

// An index as a list, so that the user's, the sandbox's and the one that both last had can be compared.

/** For each path, "MODE ID STAGE", with a line for each stage of a conflict. One character for each byte. */
export type Entries = Map<string, string>;

export interface Listing {
  entries: Entries;
  /** The paths with the skip-worktree bit. */
  skipped: Set<string>;
}

const EMPTY_BLOB = / (e69de29bb2d1d6434b8b29ae775ad8c2e48c5391|473a0f4c3be8a93681a267e3b1e9a7dcda11\w{28}) /;

const LEAVES_WORK_TREE = /^\/|(^|\/)\.\.(\/|$)/;

const fileOf = (folder: string, gitFolder: string, kind: string): string =>
  join(makePrivateFolder(join(folder, 'indexes')), `${digest(gitFolder).slice(0, 16)}.${kind}`);

/** A copy of the sandbox's index, out of its reach. It is listed, and may then be updated for the sandbox. */
export const indexCopyOf = (folder: string, gitFolder: string): string => fileOf(folder, gitFolder, 'index');

export function copyPrivateIndex(folder: string, gitFolder: string): void {
  const [common, path, copy] = [
    privateGitOf(folder),
    join(gitFolder, 'index'),
    indexCopyOf(folder, gitFolder),
  ];
  const entry = findEntry(common, path);
  rmSync(copy, { force: true });
  if (entry?.kind !== 'file') return;
  withConfinedPath(common, path, (place) =>
    copyContent(place, copy, { ...entry, mode: 0o600 }, { flush: false }),
  );
  utimesSync(copy, entry.stats.mtime, entry.stats.mtime);
}

/** Runs git on the user's repository, with another index and with the sandbox's objects in reach. */
export function useIndex(git: Git, index: string, folder: string): Git {
  const objects = lstat(join(folder, 'objects')) && borrowCollected(folder);
  const settings = ['core.splitIndex=false', 'index.sparse=false'].flatMap((each) => ['-c', each]);
  return (args, input) => git([...settings, ...args], input, { GIT_INDEX_FILE: index, ...objects });
}

/**
 * Git trusts the paths in an index that it reads, and on writing one it may run a filter on the files that they name.
 * So an index from the sandbox must pass here before any command writes it.
 */
export async function listIndex(git: Git): Promise<Listing> {
  const output = await git(['ls-files', '--stage', '-t', '-z']);
  const listing: Listing = { entries: new Map(), skipped: new Set() };
  for (const [, tag, entry = '', path = ''] of output.matchAll(/(\S) (\d+ \w+ \d)\t([^\0]+)\0/g)) {
    if (LEAVES_WORK_TREE.test(path)) {
      const problem = `the index holds a path that git does not allow: ${quoted(decodeName(path))}`;
      throw new SbxError('setup-failed', problem);
    }
    const earlier = listing.entries.get(path);
    listing.entries.set(path, earlier ? `${earlier}\n${entry}` : entry);
    if (tag === 'S') listing.skipped.add(path);
  }
  if (EMPTY_BLOB.test(output)) await omitIntents(git, listing.entries);
  return listing;
}

/** `git add -N` lists a file as empty, and nothing is staged for it. */
async function omitIntents(git: Git, entries: Entries): Promise<void> {
  const emptyTree = (await git(['hash-object', '-t', 'tree', '--stdin'])).trim();
  const query = ['diff-index', '--cached', '--ita-invisible-in-index', '--name-only', '-z', emptyTree];
  const staged = new Set((await git(query)).split('\0'));
  for (const [path, entry] of entries) if (EMPTY_BLOB.test(entry) && !staged.has(path)) entries.delete(path);
}

export function loadBase(folder: string, gitFolder: string): Entries {
  const file = fileOf(folder, gitFolder, 'base');
  return new Map(lstat(file) ? (JSON.parse(readFileSync(file, 'utf8')) as [string, string][]) : []);
}

export const saveBase = (folder: string, gitFolder: string, entries: Entries): void =>
  replaceFile(fileOf(folder, gitFolder, 'base'), JSON.stringify([...entries]));

export const listDiffering = (one: Entries, other: Entries): string[] => [
  ...[...one.keys()].filter((path) => one.get(path) !== other.get(path)),
  ...[...other.keys()].filter((path) => !one.has(path)),
];

export function copyEntries(paths: string[], from: Entries, into: Entries): void {
  for (const path of paths) {
    const entry = from.get(path);
    if (entry) into.set(path, entry);
    else into.delete(path);
  }
}

export const isSkipped = ({ skipped, unskipped }: Checkout, path: string): boolean =>
  isWithinAny(decodeName(path), skipped) && !unskipped.includes(decodeName(path));

export const isMerged = (entry: string | undefined): boolean => entry?.endsWith(' 0') ?? false;

/** Gives these paths the entries that `from` has, or none. Git refuses a path that leads into a git folder. */
export async function writeEntries(
  git: Git,
  index: string,
  paths: string[],
  from: Entries,
  shouldSkip: (path: string) => boolean,
): Promise<void> {
  if (paths.length === 0) return;
  const noObject = '0'.repeat((await git(['hash-object', '--stdin'])).trim().length);
  const removals = paths.map((path) => `0 ${noObject}\t${path}\0`);
  const additions = paths.flatMap(
    (path) =>
      from
        .get(path)
        ?.split('\n')
        .map((entry) => `${entry}\t${path}\0`) ?? [],
  );
  const skipped = paths.filter((path) => isMerged(from.get(path)) && shouldSkip(path));
  await keepIndexTime(index, async () => {
    await git(['update-index', '-z', '--index-info'], [...removals, ...additions].join(''));
    await markSkipped(git, skipped);
  });
}

export async function markSkipped(git: Git, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  await git(['update-index', '--skip-worktree', '-z', '--stdin'], paths.map((path) => `${path}\0`).join(''));
}
