import { runGit } from '../../host/git.js';
import { decodePath, encodePath, isUtf8 } from '../../host/names.js';
import type { Environment, Host } from '../../model/host.js';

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
 * it runs. With `isPatient`, a call has no time limit.
 */
export async function openTreeGit(
  { workTree, gitFolder }: TreePlace,
  project: string,
  host: Host,
  { isPatient = false } = {},
): Promise<TreeGit> {
  const place = { cwd: workTree, writable: [project] };
  const base = variablesFor({ workTree, gitFolder });
  const listing = await runGit(host, ['config', '--list', '--name-only', '-z'], {
    ...place,
    environment: base,
  });
  const keys = splitOutput(listing).filter((key) => key.startsWith('filter.'));
  if (!keys.every(isUtf8)) throw new Error("a filter's name is not UTF-8");
  // An empty value is no command, and for `required` it is false.
  const overrides = keys.flatMap((key, index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, ''],
  ]);
  const noFilters = { ...Object.fromEntries(overrides), GIT_CONFIG_COUNT: String(keys.length) };
  return async (args, { paths = [], environment } = {}) =>
    splitOutput(
      await runGit(host, args, {
        ...place,
        cwd: environment?.GIT_WORK_TREE ?? workTree,
        environment: { ...base, ...noFilters, ...environment },
        input: encodePath(paths.map((path) => `${path}\0`).join('')),
        mustFinish: isPatient,
      }),
    );
}

const splitOutput = (output: Buffer): string[] =>
  output
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .map((name) => decodePath(Buffer.from(name, 'latin1')));
