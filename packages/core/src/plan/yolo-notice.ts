import type { RunRequest } from '../policy/request.js';
import { printable } from '../text/printable.js';

/** Says when --yolo has nothing to turn on. */
export function warnOfIdleYolo({ preset, policy, command }: RunRequest): string[] {
  if (!preset || command || !policy.yolo || policy.quiet) return [];
  const { env, files, after, byDefault } = preset.yolo ?? {};
  if (env || files || after || preset.arguments?.yolo?.length) return [];
  const state =
    byDefault === 'always'
      ? 'approves its own steps even without --yolo.'
      : `has no "don't ask" mode in its preset, so --yolo changes nothing.`;
  return [`${printable(preset.title)} ${state}`];
}
