// A file that is missing, one that cannot be read and one that is too large are three different answers.
//   read...IfExists   undefined means missing; any other failure throws an error that names the file
//   ...IfReadable     for a file that its own program skips when it cannot open it; too large still throws
//   tryReadFile       for a caller that must go on, such as a report on what the sandbox wrote
//   peek...           for a hint, where every failure may count as "unknown" and nothing is lost by that
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
  type Stats,
} from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { errnoOf, SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';

const MEGABYTE = 1024 * 1024;

export interface ReadOptions {
  /** With false, a link at the path is `not-a-file`. */
  follow?: boolean;
  /** In bytes. The default is 8 MiB. */
  limit?: number;
}

export interface ReadFailure {
  kind: 'not-a-file' | 'unreadable' | 'too-large';
  /** Follows the file's name in a sentence. */
  problem: string;
}

export type ReadResult = { kind: 'read'; bytes: Buffer } | { kind: 'missing' } | ReadFailure;

const NOT_A_FILE: ReadFailure = { kind: 'not-a-file', problem: 'is not a regular file' };

const ADVICE: Record<ReadFailure['kind'], string> = {
  'not-a-file': 'Replace it with one, or remove it.',
  unreadable: 'Check its owner and mode.',
  'too-large': 'Make it smaller.',
};

/** Never throws, and never blocks on a pipe or a device. */
export function tryReadFile(
  path: string | Buffer,
  { follow = true, limit = 8 * MEGABYTE }: ReadOptions = {},
): ReadResult {
  let descriptor: number | undefined;
  try {
    if (isMissing(path)) return { kind: 'missing' };
    descriptor = openSync(
      path,
      constants.O_RDONLY | constants.O_NONBLOCK | (follow ? 0 : constants.O_NOFOLLOW),
    );
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) return isNullDevice(stats) ? { kind: 'read', bytes: Buffer.alloc(0) } : NOT_A_FILE;
    if (stats.size > limit) {
      return { kind: 'too-large', problem: `is over the limit of ${formatSize(limit)}` };
    }
    return { kind: 'read', bytes: readFileSync(descriptor) };
  } catch (error) {
    return classifyReadError(error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

/** What an error from opening a file, or a folder above it, says about the file. */
export function classifyReadError(error: unknown): Exclude<ReadResult, { kind: 'read' }> {
  const code = errnoOf(error);
  if (code === 'ENOENT' || code === 'ENOTDIR') return { kind: 'missing' };
  if (code === 'ELOOP' || code === 'ENXIO') return NOT_A_FILE;
  const reason = getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? code;
  return { kind: 'unreadable', problem: `cannot be read (${reason})` };
}

export function readBytesIfExists(path: string, options?: ReadOptions): Buffer | undefined {
  const result = tryReadFile(path, options);
  if (result.kind === 'read') return result.bytes;
  if (result.kind === 'missing') return undefined;
  throw explainFailure(path, result);
}

export const readTextIfExists = (path: string, options?: ReadOptions): string | undefined =>
  readBytesIfExists(path, options)?.toString();

export function readTextIfReadable(path: string, options?: ReadOptions): string | undefined {
  const result = tryReadFile(path, options);
  if (result.kind === 'too-large') throw explainFailure(path, result);
  return result.kind === 'read' ? result.bytes.toString() : undefined;
}

/** A missing folder is empty. One that cannot be listed is an error. */
export function listFolderIfExists(path: string): string[] {
  try {
    return isMissing(path) ? [] : readdirSync(path);
  } catch (error) {
    const failure = classifyReadError(error);
    if (failure.kind === 'missing') return [];
    throw explainFailure(path, failure);
  }
}

export function peekBytes(path: string, options?: ReadOptions): Buffer | undefined {
  const result = tryReadFile(path, options);
  return result.kind === 'read' ? result.bytes : undefined;
}

export const peekText = (path: string, options?: ReadOptions): string | undefined =>
  peekBytes(path, options)?.toString();

export function peekJson<T>(path: string): T | undefined {
  try {
    return JSON.parse(peekText(path) ?? '') as T;
  } catch {
    return undefined;
  }
}

/** A start looks for dozens of files that are not there, and an exception costs far more than asking first. */
const isMissing = (path: string | Buffer): boolean => !lstatSync(path, { throwIfNoEntry: false });

const explainFailure = (path: string, { kind, problem }: ReadFailure): SbxError =>
  new SbxError('setup-failed', `${quoted(path)} ${problem}. ${ADVICE[kind]}`);

// Naming /dev/null as a config file is the usual way to have none.
const isNullDevice = (stats: Stats): boolean =>
  stats.isCharacterDevice() && stats.rdev === statSync('/dev/null').rdev;

const formatSize = (bytes: number): string =>
  bytes % MEGABYTE === 0 ? `${bytes / MEGABYTE} MiB` : `${bytes.toLocaleString('en')} bytes`;
