import { closeSync, fstatSync, openSync, readlinkSync } from 'node:fs';
import { attempt } from '../text/errors.js';

export const O_PATH = 0o10000000;

/** A folder that is found again after it, or one above it, was renamed. */
export interface HeldFolder {
  /** Where it is now. For a deleted folder, and on a system without /proc, where it was at first. */
  locate: () => string;
  close: () => void;
}

export function holdFolder(path: string): HeldFolder {
  let descriptor = process.platform === 'linux' ? openSync(path, O_PATH) : undefined;
  return {
    locate() {
      if (descriptor === undefined || fstatSync(descriptor).nlink === 0) return path;
      return attempt(() => readlinkSync(`/proc/self/fd/${descriptor}`)) ?? path;
    },
    close() {
      if (descriptor !== undefined) closeSync(descriptor);
      descriptor = undefined;
    },
  };
}
