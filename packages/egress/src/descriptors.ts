import { closeSync, openSync, readFileSync } from 'node:fs';

const MAX_RESERVED = 256;

export const SHORT_OF_DESCRIPTORS = 'too many open files; raise the limit with ulimit -n';

export const descriptorsError = (): Error =>
  Object.assign(new Error(SHORT_OF_DESCRIPTORS), { code: 'EMFILE' });

let firstReserved: number | undefined;

/**
 * Whether only the descriptors kept for the process's own work are left. Call it right after opening a socket
 * for a client, and close that socket if so. The kernel hands out the lowest free number, so clients then never
 * hold the highest ones, whichever kinds of socket they use.
 */
export function isShortOfDescriptors(): boolean {
  try {
    const lowestFree = openSync('/dev/null', 'r');
    closeSync(lowestFree);
    firstReserved ??= findFirstReserved();
    return lowestFree >= firstReserved;
  } catch (error) {
    return ['EMFILE', 'ENFILE'].includes((error as NodeJS.ErrnoException).code ?? '');
  }
}

function findFirstReserved(): number {
  if (process.platform !== 'linux') return Infinity;
  const limit = Number(/^Max open files +(\d+)/m.exec(readFileSync('/proc/self/limits', 'latin1'))?.[1]);
  return limit ? limit - Math.min(MAX_RESERVED, limit / 2) : Infinity;
}
