import {
  chmodSync,
  closeSync,
  constants,
  copyFileSync,
  fchmodSync,
  fstatSync,
  fsyncSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readSync,
  readlinkSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { printable } from '../text/printable.js';
import { MEGABYTE } from './files.js';
import { encodePath } from './names.js';
import { pollProgress } from './progress.js';
import { hasDescriptorPaths, pathOfDescriptor, withPreparedPath, type TreeEntry } from './tree.js';

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, COPYFILE_EXCL, COPYFILE_FICLONE } = constants;
const SMALL_FILE_BYTES = 16_384;

/** Differs once an entry has been written, replaced or given another mode. Empty for a missing one. */
export function stampEntry(entry: TreeEntry | undefined): string {
  if (!entry) return '';
  const { kind, mode, stats } = entry;
  return kind === 'folder' ? `folder:${mode}` : `${kind}:${mode}:${stats.ino}:${stats.size}:${stats.mtimeMs}`;
}

/** Whether the project still has the version that the sandbox started from, by its metadata alone. */
export function isAtBase(
  own: TreeEntry | undefined,
  { base, baseCtime }: { base: string; baseCtime?: number },
): boolean {
  if (stampEntry(own) !== base) return false;
  return !own || own.kind === 'folder' || baseCtime === undefined || own.stats.ctimeMs === baseCtime;
}

function withFile<T>(place: string, use: (descriptor: number) => T): T {
  const descriptor = openSync(encodePath(place), O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  try {
    if (!fstatSync(descriptor).isFile()) throw new Error(`${printable(place)} is no longer a file`);
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

export const flushFile = (place: string): void => withFile(place, fsyncSync);

/** A file's bytes, or a link's target. */
export const readContent = (root: string, path: string, { kind }: TreeEntry): Buffer =>
  withPreparedPath(root, path, (place) =>
    kind === 'link'
      ? readlinkSync(encodePath(place), 'buffer')
      : withFile(place, (descriptor) => readFileSync(descriptor)),
  );

/** Equal for entries of the same kind, mode and content. */
export function digestEntry(root: string, path: string, entry: TreeEntry): string {
  // Apply always leaves the owner full access to a folder, so those bits are not compared.
  if (entry.kind === 'folder') return `folder:${entry.mode | 0o700}`;
  const hash = process.getBuiltinModule('node:crypto').createHash('sha256');
  if (entry.kind === 'link') return `link:${hash.update(readContent(root, path, entry)).digest('hex')}`;
  if (entry.kind !== 'file') return entry.kind;
  const buffer = Buffer.allocUnsafe(Math.min(MEGABYTE, entry.stats.size + 1));
  const read = (descriptor: number): void => {
    for (let count; (count = readSync(descriptor, buffer)) > 0;) {
      hash.update(buffer.subarray(0, count));
      pollProgress();
    }
  };
  withPreparedPath(root, path, (place) => withFile(place, read));
  return `file:${entry.mode}:${hash.digest('hex')}`;
}

export type Version = [root: string, entry: TreeEntry | undefined];

export function areAlike(path: string, [oneRoot, one]: Version, [otherRoot, other]: Version): boolean {
  if (!one || !other) return one === other;
  if (one.kind !== other.kind || (one.kind === 'file' && one.stats.size !== other.stats.size)) return false;
  return digestEntry(oneRoot, path, one) === digestEntry(otherRoot, path, other);
}

export function makeFolder(place: string, mode: number): void {
  mkdirSync(encodePath(place), 0o700);
  // A folder inherits the setgid bit, which decides the group of what is made in it.
  chmodSync(encodePath(place), (lstatSync(encodePath(place)).mode & 0o2000) | mode | 0o700);
}

/** Copies a file or a link into a folder of sbx's own, sharing its blocks where the file system can. */
export function cloneEntry(from: string, to: string, entry: TreeEntry): void {
  const { kind, stats } = entry;
  if (kind === 'link') return symlinkSync(readlinkSync(encodePath(from), 'buffer'), encodePath(to));
  const share = (descriptor: number): void =>
    copyFileSync(
      encodePath(pathOfDescriptor(descriptor, from)),
      encodePath(to),
      COPYFILE_EXCL | COPYFILE_FICLONE,
    );
  // copyFile() truncates its target, which makes ext4 write it out at once. For small files that is most of the cost.
  // Without /proc it would also open the file by its name again, which may be a link by then.
  if (stats.size < SMALL_FILE_BYTES || !hasDescriptorPaths) copyContent(from, to, entry, { flush: false });
  else withFile(from, share);
  // Keep the times, or build tools would rebuild everything.
  utimesSync(encodePath(to), stats.atimeMs / 1000, stats.mtimeMs / 1000);
}

/** Writes a new file with another's bytes and permissions, but never its setuid bit. Returns it open. */
export function openCopy(from: string, to: string, { mode, stats }: TreeEntry): number {
  const buffer = Buffer.allocUnsafe(Math.min(MEGABYTE, stats.size + 1));
  return withFile(from, (source) => {
    const target = openSync(encodePath(to), 'wx', 0o600);
    try {
      for (let count; (count = readSync(source, buffer)) > 0;) {
        writeFileSync(target, buffer.subarray(0, count));
        pollProgress();
      }
      fchmodSync(target, mode);
      return target;
    } catch (error) {
      closeSync(target);
      unlinkSync(encodePath(to));
      throw error;
    }
  });
}

export function copyContent(from: string, to: string, entry: TreeEntry, { flush }: { flush: boolean }): void {
  const target = openCopy(from, to, entry);
  try {
    if (flush) fsyncSync(target);
  } finally {
    closeSync(target);
  }
}
