import { join } from 'node:path';
import { hashBlob } from '../host/digest.js';
import { lstat } from '../host/files.js';
import { askGit } from '../host/git.js';
import { peekBytes } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { ancestors, pathBelow } from '../model/paths.js';
import { gitFolderOf } from './git-layout.js';

const PATHS_PER_CALL = 500;

/**
 * The files at or under `paths` that git tracks with the very content they have now.
 * The hashes are compared here, because `git status` would run the repository's filters.
 */
export async function trackedAndUnmodified(
  paths: string[],
  workTrees: string[],
  host: Host,
  project: string,
): Promise<Set<string>> {
  const byWorkTree = new Map<string, string[]>();
  for (const path of paths) {
    const tree = ancestors(path).find((folder) => workTrees.includes(folder));
    if (!tree) continue;
    const names = byWorkTree.get(tree) ?? [];
    names.push(pathBelow(tree, path));
    byWorkTree.set(tree, names);
  }
  const found = new Set<string>();
  for (const [tree, names] of byWorkTree) {
    if (!mayTrackAny(tree, names)) continue;
    const pathspecs = names.length > PATHS_PER_CALL ? [] : names;
    const listing = await askGit(host, ['ls-files', '--stage', '-z', '--', ...pathspecs], {
      cwd: tree,
      writable: [project],
    });
    const asked = new Set(names.map((name) => join(tree, name)));
    for (const [, hash = '', name = ''] of (listing ?? '').matchAll(/100\d{3} (\w+) 0\t([^\0]+)/g)) {
      const path = join(tree, name);
      const wasAsked = [path, ...ancestors(path)].some((step) => asked.has(step));
      if (wasAsked && hashFile(path, hash.length === 64 ? 'sha256' : 'sha1') === hash) found.add(path);
    }
  }
  return found;
}

/** Spares most starts a call to git. Before version 4, an index spells out every path. */
function mayTrackAny(workTree: string, names: string[]): boolean {
  const gitFolder = gitFolderOf(join(workTree, '.git'));
  if (!gitFolder) return true;
  const index = peekBytes(join(gitFolder, 'index'));
  if (!index) return lstat(join(gitFolder, 'index')) !== undefined || !lstat(join(gitFolder, 'HEAD'));
  if ((index[7] ?? 0) > 3 || names.length > 20) return true;
  return names.some((name) => index.includes(`${name}\0`) || index.includes(`${name}/`));
}

function hashFile(path: string, algorithm: string): string | undefined {
  const content = peekBytes(path, { follow: false });
  return content && hashBlob(content, algorithm);
}
