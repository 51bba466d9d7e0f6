import { closeSync, constants, fstatSync, openSync, readlinkSync, statSync } from 'node:fs';
import { attempt } from '../text/errors.js';

export const O_PATH = 0o10000000;

/** A folder that is found again after it, or one above it, was renamed. */
export interface HeldFolder {
  /** Where it is now. For a deleted folder, and on a system without /proc, where it was at first. */
  locate: () => string;
  /** Whether it was renamed to a place that `locate` cannot find, as on a system without /proc. */
  isLost: () => boolean;
  close: () => void;
}

export function holdFolder(path: string): HeldFolder {
  const canFollow = process.platform === 'linux';
  let descriptor = canFollow
    ? openSync(path, O_PATH)
    : attempt(() => openSync(path, constants.O_RDONLY | constants.O_DIRECTORY));
  return {
    locate() {
      if (!canFollow || descriptor === undefined || fstatSync(descriptor).nlink === 0) return path;
      return attempt(() => readlinkSync(`/proc/self/fd/${descriptor}`)) ?? path;
    },
    isLost() {
      if (canFollow || descriptor === undefined) return false;
      const now = attempt(() => statSync(path, { bigint: true }));
      const held = fstatSync(descriptor, { bigint: true });
      return held.nlink > 0n && (now?.ino !== held.ino || now.dev !== held.dev);
    },
    close() {
      if (descriptor !== undefined) closeSync(descriptor);
      descriptor = undefined;
    },
  };
}
