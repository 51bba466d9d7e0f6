import { dirname, join } from 'node:path';
import { refuseUserOnly, type KeyPath } from '#core/internal/batch.js';
import { lstat, passesThrough, realPath, writableHere } from '#core/internal/host.js';
import { isWithin, type Host } from '#core/internal/model.js';
import type { Settings } from '#core/internal/settings.js';
import { quoted, SbxError } from '#core/internal/text.js';

/** The project through which a sandbox could have written a file: the current one, or a git work tree around it. */
export function findHoldingProject(path: string, host: Host): string | undefined {
  const workTrees = [realPath(dirname(path)), dirname(realPath(path))]
    .flatMap((cwd) => writableHere({ ...host, cwd }))
    .filter((folder) => lstat(join(folder, '.git')));
  return [...writableHere(host), ...workTrees].find((folder) => passesThrough(path, [folder]));
}

/** Refuses what a batch file inside a project can never ask for, trusted or not. */
export function refuseInProject(
  settings: Settings,
  project: string,
  locate: (path: KeyPath) => string,
): void {
  refuseUserOnly(settings, locate);
  // A run knows only its own project's links for planted, and a task may be in another repository.
  for (const key of ['ro', 'rw'] as const) {
    const path = settings[key]?.find((each) => isWithin(each, project) && !isWithin(realPath(each), project));
    if (!path) continue;
    const problem = `${quoted(path)} is reached through a link that a sandbox can change`;
    throw new SbxError(
      'bad-config',
      `${locate([key])}: ${problem}. If you mean ${quoted(realPath(path))}, name that.`,
    );
  }
}
