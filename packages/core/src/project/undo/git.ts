import { runGit } from '../../host/git.js';
import { inlineFile } from '../../host/inline.js';
import { decodePath, encodePath } from '../../host/names.js';
import type { Environment, Host } from '../../model/host.js';

export const WITHOUT_FILTERS = inlineFile('./without-filters.sh', import.meta.url);

/** Runs git on a work tree. `paths` go to its input, and its output comes back split at each NUL. */
export type TreeGit = (
  args: string[],
  call?: { paths?: string[]; environment?: Environment },
) => Promise<string[]>;

export interface TreePlace {
  workTree: string;
  gitFolder: string;
}

export const variablesFor = ({ workTree, gitFolder }: TreePlace): Environment => ({
  GIT_DIR: gitFolder,
  GIT_WORK_TREE: workTree,
  GIT_OPTIONAL_LOCKS: '0',
});

/**
 * Git with every filter turned off. A sandbox writes the attributes that choose a filter, and often the script that
 * it runs. A call has no time limit.
 */
export function openTreeGit(place: TreePlace, project: string, host: Host): TreeGit {
  return async (args, { paths = [], environment } = {}) =>
    splitOutput(
      await runGit(host, args, {
        wrapper: WITHOUT_FILTERS,
        cwd: environment?.GIT_WORK_TREE ?? place.workTree,
        writable: [project],
        environment: { ...variablesFor(place), ...environment },
        input: encodePath(paths.map((path) => `${path}\0`).join('')),
        mustFinish: true,
      }),
    );
}

export const splitOutput = (output: Buffer): string[] =>
  output
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((name) => decodePath(Buffer.from(name, 'latin1')));
