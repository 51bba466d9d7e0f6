import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { attempt, errnoOf, SbxError } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';

const RESERVE_BYTES = 256 * 1024;

export const isDiskFull = (error: unknown): boolean => ['ENOSPC', 'EDQUOT'].includes(errnoOf(error) ?? '');

/** Node's error for a full disk names no path. Any other error is returned as it is. */
export function explainFullDisk(error: unknown, folder: string, advice: string): unknown {
  if (!isDiskFull(error)) return error;
  return new SbxError('setup-failed', `the disk that holds ${quoted(folder)} is full. ${advice}`);
}

/** Holds some space during a run, so that its changes can be listed even if the sandbox fills the disk. */
export function reserveSpace(folder: string): void {
  attempt(() => writeFileSync(join(folder, 'reserve'), Buffer.alloc(RESERVE_BYTES)));
}

export const releaseSpace = (folder: string): void => rmSync(join(folder, 'reserve'), { force: true });
