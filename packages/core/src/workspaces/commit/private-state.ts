import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { lstat } from '../../host/files.js';
import { findEntry, listNames, walkTree } from '../../host/tree.js';
import type { CommitRecord, FetchedModule, PrivateState } from '../../state/commit-record.js';
import { decodeName, isUtf8Name, type Git } from './git.js';
import { readOperation } from './operations.js';
import {
  findOwnFolder,
  isObjectId,
  readFirstLine,
  readHead,
  readLines,
  readText,
  readTips,
} from './private-refs.js';
import { readUpstreams } from './upstreams.js';

// Reads, as untrusted text, what the private git folder holds besides refs and objects.

export const readOperations = (
  common: string,
  { checkouts = [] }: CommitRecord,
): PrivateState['operations'] =>
  Object.fromEntries(checkouts.map(({ gitFolder }) => [gitFolder, readOperation(common, gitFolder)]));

export async function readPrivateState(
  git: Git,
  common: string,
  record: CommitRecord,
): Promise<PrivateState> {
  if (!record.checkouts) return { operations: {} };
  const config = readText(common, 'config');
  return {
    operations: readOperations(common, record),
    upstreams: config ? await readUpstreams(git, config) : undefined,
    worktrees: readAddedWorktrees(common, record),
    modules: readModules(common, findOwnFolder(record)),
  };
}

/** The git folders below a folder, without those inside them. A submodule's name may hold slashes. */
export function listGitFolders(root: string, start: string): string[] {
  const found: string[] = [];
  walkTree(root, start, (path, { kind }) => {
    if (kind !== 'folder' || !isUtf8Name(path)) return false;
    if (findEntry(root, join(path, 'HEAD'))?.kind !== 'file') return true;
    found.push(path);
    return false;
  });
  return found;
}

function readModules(common: string, parent: string): FetchedModule[] {
  return listGitFolders(common, join(parent, 'modules')).flatMap((gitFolder) => {
    const tips = readTips(common, gitFolder);
    const head = readHead(common, gitFolder, tips);
    const shallow = readLines(common, join(gitFolder, 'shallow')).filter(isObjectId);
    if (!head?.commit) return [];
    return [{ gitFolder, refs: { head, tips }, shallow }, ...readModules(common, gitFolder)];
  });
}

function readAddedWorktrees(common: string, record: CommitRecord): PrivateState['worktrees'] {
  const { project, repository, checkouts = [] } = record;
  return listNames(common, 'worktrees')
    .map((name) => `worktrees/${name}`)
    .filter((gitFolder) => !checkouts.some((checkout) => checkout.gitFolder === gitFolder))
    .flatMap((gitFolder) => {
      const pointer = decodeName(readFirstLine(common, join(gitFolder, 'gitdir')));
      const path = relative(project, dirname(resolve(repository.commonFolder, gitFolder, pointer)));
      const isInProject = pointer && path && !/^\.\.(\/|$)/.test(path) && !isAbsolute(path);
      const isNew = !lstat(join(repository.commonFolder, gitFolder));
      return isInProject && isNew && isUtf8Name(gitFolder + path) ? [{ gitFolder, path }] : [];
    });
}
