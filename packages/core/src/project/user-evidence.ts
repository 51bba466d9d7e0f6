import { readdirSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { withConfinedEntry } from '../host/confined.js';
import { hashBlob } from '../host/digest.js';
import { lstat } from '../host/files.js';
import { askGit } from '../host/git.js';
import { readBytesIfExists } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import { attempt } from '../text/errors.js';

// Evidence that a file is the user's. All of it lies where the sandbox could not write.

export interface UserEvidence {
  project: string;
  host: Host;
  /** Work trees whose git folder was read-only throughout the run. */
  trustedWorkTrees: string[];
  /** What `sbx apply` wrote meanwhile: for each absolute path, the result of `digestApproved`. */
  approved: Record<string, string>;
  /** The ids of content that the sandbox brought into HEAD, with `--git commit`. */
  landedBlobs?: ReadonlySet<string>;
}

interface FileEntry {
  path: string;
  isLink: boolean;
  content: Buffer;
}

export const digestApproved = (isLink: boolean, content: Buffer): string =>
  `${isLink ? 'link' : 'file'} ${hashBlob(content, 'sha256')}`;

/** Whether every file at a path is just what the user approved, or what their current commit has. */
export async function isUsersOwn(
  path: string,
  evidence: UserEvidence,
  allowLinks: boolean,
): Promise<boolean> {
  const entries = attempt(() => readEntries(evidence.project, path));
  if (!entries?.length || (!allowLinks && entries.some(({ isLink }) => isLink))) return false;
  const unapproved = entries.filter(
    (entry) => evidence.approved[entry.path] !== digestApproved(entry.isLink, entry.content),
  );
  if (unapproved.length === 0) return true;
  const committed = await listCommitted(join(evidence.project, path), evidence);
  return unapproved.every((entry) => {
    const { isLink, hash = '' } = committed.get(entry.path) ?? {};
    if (evidence.landedBlobs?.has(hash)) return false;
    // A checkout may have turned the line endings.
    const versions = [
      entry.content,
      Buffer.from(entry.content.toString('latin1').replaceAll('\r\n', '\n'), 'latin1'),
    ];
    const algorithm = hash.length === 64 ? 'sha256' : 'sha1';
    return isLink === entry.isLink && versions.some((content) => hashBlob(content, algorithm) === hash);
  });
}

/** Throws if any part cannot be read. */
function readEntries(project: string, path: string): FileEntry[] {
  return withConfinedEntry(project, path, (held) => {
    const stats = lstat(held);
    if (stats?.isDirectory()) {
      return readdirSync(held).flatMap((name) => readEntries(project, join(path, name)));
    }
    const isLink = stats?.isSymbolicLink() ?? false;
    const content = isLink ? readlinkSync(held, 'buffer') : readBytesIfExists(held, { follow: false });
    if (!content) throw new Error(`cannot read ${path}`);
    return [{ path: join(project, path), isLink, content }];
  });
}

/** HEAD counts and the index does not: an editor may stage a planted file without being asked. */
async function listCommitted(path: string, { host, project, trustedWorkTrees }: UserEvidence) {
  const [cwd] = trustedWorkTrees.filter((tree) => isWithin(path, tree)).sort((a, b) => b.length - a.length);
  const committed = new Map<string, { isLink: boolean; hash?: string }>();
  if (cwd === undefined) return committed;
  const args = ['--git-dir=.git', 'ls-tree', '-r', '-z', '--full-tree', 'HEAD', '--', relative(cwd, path)];
  const listing = await askGit(host, args, { cwd, writable: [project] });
  for (const [, mode, hash, name = ''] of (listing ?? '').matchAll(/(\d+) \w+ (\w+)\t([^\0]+)/g)) {
    committed.set(join(cwd, name), { isLink: mode === '120000', hash });
  }
  return committed;
}
