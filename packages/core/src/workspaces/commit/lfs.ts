import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream, mkdirSync, renameSync, rmSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { SbxError } from '../../text/errors.js';
import { lstat } from '../../host/files.js';
import { walkTree } from '../../host/tree.js';
import { decodeName, type Git } from './git.js';
import type { CommitRecord } from '../../state/commit-record.js';

// Git LFS keeps each file's content outside git's objects, under the name of its SHA-256. It is never run on the host.

export const LFS_OBJECT_FILE = /^lfs\/objects\/([0-9a-f]{2})\/([0-9a-f]{2})\/\1\2[0-9a-f]{60}$/;

/** Copies the collected LFS objects into the user's store, checking each against its name. */
export async function receiveLfsObjects(git: Git, record: CommitRecord, folder: string): Promise<void> {
  const paths: string[] = [];
  walkTree(join(folder, 'lfs'), 'objects', (path, { kind }) => {
    if (kind === 'file') paths.push(path);
  });
  if (paths.length === 0) return;
  const configured = decodeName(await git(['config', '--default=lfs', '--get', 'lfs.storage'])).trimEnd();
  const store = resolve(record.repository.commonFolder, configured || 'lfs');
  for (const path of paths.filter((each) => !lstat(join(store, each)))) {
    await copyChecked(join(folder, 'lfs', path), join(store, path), join(store, 'tmp', `sbx-${record.id}`));
  }
}

async function copyChecked(source: string, target: string, draft: string): Promise<void> {
  mkdirSync(dirname(draft), { recursive: true });
  // An import that was killed may have left it.
  rmSync(draft, { force: true });
  try {
    const hash = createHash('sha256');
    const content = createReadStream(source).on('data', (chunk) => hash.update(chunk));
    await pipeline(content, createWriteStream(draft, { flags: 'wx' }));
    if (hash.digest('hex') !== basename(target)) {
      throw new SbxError('setup-failed', `the LFS object ${basename(target)} does not match its name.`);
    }
    mkdirSync(dirname(target), { recursive: true });
    renameSync(draft, target);
  } finally {
    rmSync(draft, { force: true });
  }
}
