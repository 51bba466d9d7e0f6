import { pathBelow } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import { OUTPUT_FOLDERS } from '../project/hidden-variables.js';
import { printable, shellWord } from '../text/printable.js';

/** A mask is a mount point, so a clean step cannot delete the build output that holds one. */
export function warnOfHiddenOutput(mounts: Mount[], project: string): string[] {
  const file = mounts
    .filter(
      ({ kind, isBuiltIn, path }) => kind === 'hidden-file' && isBuiltIn && path.startsWith(`${project}/`),
    )
    .map(({ path }) => pathBelow(project, path))
    .find((path) =>
      path
        .split('/')
        .slice(0, -1)
        .some((name) => OUTPUT_FOLDERS.includes(name)),
    );
  if (!file) return [];
  return [
    `${printable(file)} is hidden, so its folder cannot be deleted inside ("busy"). Delete it first, or add --reveal ${shellWord(file)}`,
  ];
}
