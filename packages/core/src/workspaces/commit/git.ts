import { join } from 'node:path';
import { makePrivateFolder } from '../../host/files.js';
import { runGit, type GitPlace } from '../../host/git.js';
import { decodePath, encodePath } from '../../host/names.js';
import type { Environment, Host } from '../../model/host.js';
import { objectsOf, type CommitRecord, type Head, type Refs } from '../../state/commit-record.js';

/** Runs git on the user's repository. Its input and output have one character for each byte. */
export type Git = (args: string[], input?: string, environment?: Environment) => Promise<string>;

type Target = Pick<CommitRecord, 'project' | 'repository'>;

export const decodeName = (output: string): string => decodePath(Buffer.from(output, 'latin1'));
export const encodeName = (name: string): string => encodePath(name).toString('latin1');
export const isUtf8Name = (name: string): boolean => !/[\udc80-\udcff]/u.test(name);
export const splitLines = (output: string): string[] => output.split('\n').filter(Boolean);
export const joinLines = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');

/** The input of `--stdin` for all that `wanted` leads to and `known` does not. */
export const formatRange = (wanted: string[], known: string[]): string =>
  joinLines([...wanted, ...known.map((id) => `^${id}`)]);

/** The work tree is an empty folder, so that git reads no file that a sandbox wrote. */
export function placeGit(
  { project, repository }: Target,
  folder: string,
  environment?: Environment,
): GitPlace {
  const cwd = makePrivateFolder(join(folder, 'empty'));
  return {
    cwd,
    writable: [project],
    environment: { GIT_DIR: repository.gitFolder, GIT_WORK_TREE: cwd, ...environment },
  };
}

export function openGit(target: Target, folder: string, host: Host): Git {
  return async (args, input = '', environment = {}) => {
    const call = { ...placeGit(target, folder, environment), input: Buffer.from(input, 'latin1') };
    return (await runGit(host, args, { ...call, mustFinish: true })).toString('latin1');
  };
}

/** Asks each question about history once. A sync names commits only by their ids, so the answers cannot change. */
export function rememberHistory(git: Git): Git {
  const answers = new Map<string, string>();
  return async (args, input, environment) => {
    if (environment || !['rev-list', 'diff-tree'].includes(args[0] ?? '')) {
      return git(args, input, environment);
    }
    const question = JSON.stringify([args, input]);
    const answer = answers.get(question) ?? (await git(args, input));
    answers.set(question, answer);
    return answer;
  };
}

/** Lets one command read another folder of objects as well. The quotes are for a colon in the path. */
export const borrowObjects = (objects: string): Environment => ({
  GIT_ALTERNATE_OBJECT_DIRECTORIES: `"${objects.replace(/["\\]/g, '\\$&')}"`,
});

export const borrowCollected = (folder: string): Environment => borrowObjects(objectsOf(folder));

/** The type of each of these objects that exists. */
export async function readTypes(
  git: Git,
  ids: string[],
  environment?: Environment,
): Promise<Map<string, string>> {
  if (ids.length === 0) return new Map();
  return parseTypes(await git(['cat-file', '--batch-check'], joinLines(ids), environment));
}

/** The type of each object that the sandbox wrote. */
export async function listCollected(git: Git, folder: string): Promise<Map<string, string>> {
  const onlyCollected = { GIT_OBJECT_DIRECTORY: objectsOf(folder) };
  return parseTypes(await git(['cat-file', '--batch-check', '--batch-all-objects'], '', onlyCollected));
}

function parseTypes(output: string): Map<string, string> {
  const found = splitLines(output)
    .map((line) => line.split(' '))
    .filter(([, type]) => type !== 'missing');
  return new Map(found.map(([id = '', type = '']) => [id, type]));
}

export interface RefUpdate {
  ref: string;
  to: string;
  /** Where it must be now; empty if it must not exist. Without this, it may be anywhere. */
  from?: string;
  reason: string;
}

/** The name goes on standard input, since an argument can only be UTF-8. */
export async function writeRef(git: Git, { ref, to, from, reason }: RefUpdate): Promise<void> {
  const expected = from === '' ? '0'.repeat(to.length) : (from ?? '');
  await git(
    ['-c', 'core.filesRefLockTimeout=1000', 'update-ref', '--no-deref', '-m', reason, '-z', '--stdin'],
    `update ${encodeName(ref)}\0${to}\0${expected}\0`,
  );
}

export async function deleteRef(git: Git, ref: string, from: string): Promise<void> {
  await git(['update-ref', '--no-deref', '-z', '--stdin'], `delete ${encodeName(ref)}\0${from}\0`);
}

export const isAncestor = async (git: Git, older: string, newer: string): Promise<boolean> =>
  !(await git(['rev-list', '--max-count=1', older, `^${newer}`]));

export const isSameHead = (one: Head, other: Head): boolean =>
  one.ref === other.ref && one.commit === other.commit;

/** Whether both are on one branch, wherever that is, or are detached at one commit. */
export const isSamePlace = (one: Head, other: Head): boolean =>
  one.ref === other.ref && (one.ref !== undefined || one.commit === other.commit);

/** The settings whose keys match. `source` holds options such as `--blob`. */
export async function readSettings(
  git: Git,
  keys: string,
  source: string[] = [],
  input?: string,
): Promise<Record<string, string>> {
  // Git exits with 1 when nothing matches.
  const listing = await git(['config', ...source, '-z', '--get-regexp', keys], input).catch(() => '');
  const pairs = [...listing.matchAll(/([^\n\0]+)\n([^\0]*)\0/g)];
  return Object.fromEntries(pairs.map(([, key = '', value = '']) => [decodeName(key), decodeName(value)]));
}

export interface UserRefs extends Refs {
  /** The targets of symbolic refs, which `tips` leaves out. */
  symbolic: Record<string, string>;
  /** Branches that some worktree has checked out. */
  checkedOut: string[];
  hasStash?: boolean;
}

/** The user's refs, without the stash, which is a list and is read by itself. */
export async function readUserRefs(git: Git): Promise<UserRefs> {
  const format = '%(refname) %(objectname) %(symref) %(if)%(worktreepath)%(then)used%(end) %(HEAD)';
  const refs: Omit<UserRefs, 'head'> = { tips: {}, symbolic: {}, checkedOut: [] };
  let head: Head | undefined;
  for (const line of splitLines(await git(['for-each-ref', `--format=${format}`]))) {
    const [name = '', id = '', target, isUsed, isHead] = line.split(' ').map(decodeName);
    if (target) refs.symbolic[name] = target;
    else if (name !== 'refs/stash') refs.tips[name] = id;
    if (name === 'refs/stash') refs.hasStash = true;
    if (isUsed) refs.checkedOut.push(name);
    if (isHead) head = { ref: name, commit: id };
  }
  return { head: head ?? (await readUnlistedHead(git)), ...refs };
}

/** A HEAD that is detached, or on a branch with no commit yet. Each call to git counts, so only then is it asked. */
async function readUnlistedHead(git: Git): Promise<Head> {
  const readLine = (args: string[]): Promise<string | undefined> =>
    git(args).then(
      (output) => decodeName(output.replace(/\n$/, '')),
      () => undefined,
    );
  const [ref, commit] = await Promise.all([
    readLine(['symbolic-ref', '-q', 'HEAD']),
    readLine(['rev-parse', '-q', '--verify', 'HEAD']),
  ]);
  return { ref, commit };
}
