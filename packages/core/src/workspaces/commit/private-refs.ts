import { join, relative } from 'node:path';
import { MEGABYTE } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { tryReadFile } from '../../host/read-file.js';
import { ifPresent, listNames, walkTree, withPreparedPath } from '../../host/tree.js';
import type { Leftover, Unfinished } from '../../model/commits.js';
import { BRANCHES } from '../../model/repository.js';
import type { CommitRecord, Head, Refs, Stash } from '../../state/commit-record.js';
import { SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';
import { decodeName, splitLines } from './git.js';

// Reads the sandbox's private git folder as plain, untrusted text. No git is ever run on it.

const OBJECT_ID = /^([0-9a-f]{40}|[0-9a-f]{64})$/;
// The rules of git-check-ref-format(1).
// oxlint-disable-next-line no-control-regex
const NOT_IN_A_REF = /[\x00-\x20\x7f~^:?*[\\]|\.\.|@\{|\/[/.]|\.lock(\/|$)|[/.]$/;
// The reflog messages of steps that put a new version of a commit in the place of the old one.
const REPLACING_STEP = /^(commit \(amend\)|rebase\b|pull\b[^:]*\(\w+\):)/;
const AUTOSTASH_FILES = ['MERGE_AUTOSTASH', 'rebase-merge/autostash', 'rebase-apply/autostash'];

/** The file or folder that shows each operation to be in progress. A rebase may use the others as steps. */
export const OPERATION_MARKERS = {
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
} as const;

const isRefName = (name: string): boolean => name.startsWith('refs/') && !NOT_IN_A_REF.test(name);
export const isBranchName = (name: string): boolean => name.startsWith(BRANCHES) && isRefName(name);
export const isObjectId = (id: string): boolean => OBJECT_ID.test(id);

/** Where the run's own worktree has its HEAD, relative to the common folder. */
export const findOwnFolder = ({ repository }: Pick<CommitRecord, 'repository'>): string =>
  relative(repository.commonFolder, repository.gitFolder);

/** A file's text, with one character for each byte. Empty if it is missing. */
export function readText(common: string, path: string): string {
  const options = { follow: false, limit: 256 * MEGABYTE };
  const file = ifPresent(() =>
    withPreparedPath(common, path, (place) => tryReadFile(encodePath(place), options)),
  );
  if (!file || file.kind === 'missing' || file.kind === 'not-a-file') return '';
  if (file.kind === 'read') return file.bytes.toString('latin1');
  throw new SbxError('setup-failed', `the sandbox's .git/${printable(path)} ${file.problem}.`);
}

export const readLines = (common: string, path: string): string[] => splitLines(readText(common, path));
export const readFirstLine = (common: string, path: string): string => readLines(common, path)[0] ?? '';

/** The refs of a git folder in the private one. */
export function readTips(common: string, gitFolder = ''): Refs['tips'] {
  const tips: Refs['tips'] = {};
  const addTip = (ref: string, id: string): void => {
    if (isRefName(ref) && isObjectId(id)) tips[ref] = id;
  };
  for (const line of readLines(common, join(gitFolder, 'packed-refs'))) {
    const [id = '', ref = ''] = line.split(' ');
    addTip(decodeName(ref), id);
  }
  walkTree(common, join(gitFolder, 'refs'), (path, { kind }) => {
    // The walk decodes each part of a path by itself, and a ref's name is decoded whole.
    const ref = decodeName(encodePath(relative(gitFolder, path)).toString('latin1'));
    if (kind === 'file') addTip(ref, readFirstLine(common, path).trim());
  });
  return tips;
}

/** Undefined if the file names neither a branch nor a commit. */
export function readHead(common: string, gitFolder: string, tips: Refs['tips']): Head | undefined {
  const text = readFirstLine(common, join(gitFolder, 'HEAD'));
  if (isObjectId(text)) return { commit: text };
  const ref = decodeName(text.replace(/^ref: /, ''));
  return isBranchName(ref) ? { ref, commit: tips[ref] } : undefined;
}

export function readPrivateRefs(common: string, record: CommitRecord): Refs {
  const { 'refs/stash': newestStash, ...tips } = readTips(common);
  const stashes = readStashLog(common, newestStash);
  const findHead = (gitFolder: string, before: Head): Head =>
    readHead(common, gitFolder, tips) ??
    (before.ref ? { ref: before.ref, commit: tips[before.ref] } : before);
  const head = findHead(findOwnFolder(record), record.start.head);
  const heads = Object.entries(record.start.heads ?? {}).map(([name, old]) => [name, findHead(name, old)]);
  return { tips, head, heads: Object.fromEntries(heads), stashes };
}

/** Older stashes exist only in the log, and may hold the user's own uncommitted work. */
function readStashLog(common: string, newest: string | undefined): Stash[] {
  const logged = readLines(common, 'logs/refs/stash').map((line) => ({
    id: line.split(' ')[1] ?? '',
    message: /\t([^\0]*)/.exec(line)?.[1] ?? '',
  }));
  if (newest && logged.at(-1)?.id !== newest) logged.push({ id: newest, message: '' });
  return logged.filter(({ id }) => isObjectId(id));
}

/** Every commit that git holds on to without a ref: in autostashes, other worktrees' HEADs and reflogs. */
export function readUnreferenced(common: string): Leftover[] {
  const worktrees = ['', ...listNames(common, 'worktrees').map((name) => `worktrees/${name}`)];
  const readInEach = (names: string[], kind: Leftover['kind']): Leftover[] =>
    worktrees.flatMap((worktree) =>
      names.map((name) => ({ kind, id: readFirstLine(common, join(worktree, name)) })),
    );
  const found = [
    ...readInEach(AUTOSTASH_FILES, 'autostash'),
    ...readInEach(['HEAD'], 'worktree'),
    ...readInEach(['ORIG_HEAD', 'MERGE_HEAD'], 'abandoned'),
  ];
  for (const worktree of worktrees) {
    walkTree(common, join(worktree, 'logs'), (path, { kind }) => {
      if (kind !== 'file') return path !== 'logs/refs/remotes';
      for (const line of readLines(common, path)) found.push(...parseReflogEntry(line));
      return true;
    });
  }
  return found.filter(({ id }) => isObjectId(id));
}

function parseReflogEntry(line: string): Leftover[] {
  const [fields = '', message = ''] = line.split('\t');
  const [before = '', after = ''] = fields.split(' ');
  return [
    { id: before, kind: REPLACING_STEP.test(message) ? 'replaced' : 'abandoned' },
    { id: after, kind: 'abandoned' },
  ];
}

/** The merge, rebase, cherry-pick or revert that the run ended in the middle of, if any. */
export function readUnfinished(common: string, record: CommitRecord): Unfinished | undefined {
  const own = findOwnFolder(record);
  const present = listNames(common, own);
  const [marker, operation] =
    Object.entries(OPERATION_MARKERS).find(([name]) => present.includes(name)) ?? [];
  if (!marker || !operation) return undefined;
  const sources = operation === 'rebase' ? [`${marker}/head-name`, `${marker}/orig-head`] : [marker];
  const subject = sources
    .map((source) => decodeName(readFirstLine(common, join(own, source))))
    .find((name) => isBranchName(name) || isObjectId(name));
  return { operation, subject };
}
