import { runGit } from '../../host/git.js';
import { decodePath, encodePath, isUtf8 } from '../../host/names.js';
import type { Environment, Host } from '../../model/host.js';

/** Runs git on a work tree. `paths` go to its input, and its output comes back split at each NUL and filtered by `only`. */
export type TreeGit = (
  args: string[],
  call?: { paths?: string[]; environment?: Environment; only?: RegExp },
) => Promise<string[]>;

/**
 * Git with every filter turned off. A sandbox writes the attributes that choose a filter, and often the script that
 * it runs. With `isPatient`, a call has no time limit.
 */
export async function openTreeGit(
  { workTree, gitFolder }: { workTree: string; gitFolder: string },
  project: string,
  host: Host,
  { isPatient = false } = {},
): Promise<TreeGit> {
  const place = { cwd: workTree, writable: [project] };
  const base = { GIT_DIR: gitFolder, GIT_WORK_TREE: workTree, GIT_OPTIONAL_LOCKS: '0' };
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
  return async (args, { paths = [], environment, only } = {}) =>
    splitOutput(
      await runGit(host, args, {
        ...place,
        cwd: environment?.GIT_WORK_TREE ?? workTree,
        environment: { ...base, ...noFilters, ...environment },
        input: encodePath(paths.map((path) => `${path}\0`).join('')),
        mustFinish: isPatient,
      }),
      only,
    );
}

const splitOutput = (output: Buffer, only?: RegExp): string[] =>
  output
    .toString('latin1')
    .split('\0')
    .slice(0, -1)
    .filter((line) => only?.test(line) ?? true)
    .map((name) => decodePath(Buffer.from(name, 'latin1')));
