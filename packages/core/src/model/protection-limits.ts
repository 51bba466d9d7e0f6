import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';
import { isProtection, type Mount } from './plan.js';

/** The most hidden and read-only paths in one run. */
export const MAX_PROTECTIONS = 5000;
/** The most where they are mounted one at a time, at a cost that grows with the square of their number. */
export const MAX_SINGLE_PROTECTIONS = 1000;

export function refuseTooManyProtections(mounts: Mount[], limit: number): void {
  const protections = mounts.filter(isProtection);
  if (protections.length <= limit) return;
  const counts = new Map<string, number>();
  for (const { reason } of protections) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const [reason = '', count] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
  const where = limit < MAX_PROTECTIONS ? ' for paths that this set-up must mount one at a time' : '';
  throw new SbxError(
    'setup-failed',
    `${protections.length} paths would be hidden or read-only, over the limit of ${limit}${where}. ` +
      `${count} have one reason: ${printable(reason)}. ` +
      'Cover their folder whole with --hide FOLDER or --ro FOLDER, show secrets with --reveal, or start in a smaller project.',
  );
}
