import { BRANCHES } from '../../model/repository.js';
import { isUtf8Name, readSettings, readUserRefs, type Git } from './git.js';
import { isBranchName } from './private-refs.js';
import type { GitSync } from './update.js';

const KEYS = String.raw`^branch\..*\.(remote|merge)$`;

export const mayHaveUpstreams = (config: string): boolean => /branch/i.test(config);

/** The user's upstream settings, or those in the text of a config file. Its includes are not followed. */
export async function readUpstreams(git: Git, text?: string): Promise<Record<string, string>> {
  if (text === undefined) return readSettings(git, KEYS, ['--local']);
  return mayHaveUpstreams(text) ? readSettings(git, KEYS, ['--no-includes', '--file', '-'], text) : {};
}

/** Gives branches the upstreams that the sandbox set, on remotes that the user has. A URL could name a program. */
export async function importUpstreams({ git, record }: GitSync): Promise<void> {
  const [before, after] = [record.progress?.upstreams, record.state?.upstreams];
  if (!before || !after) return;
  const changed = Object.keys({ ...before, ...after }).filter((key) => before[key] !== after[key]);
  if (changed.length === 0) return;
  const [users, urls, { tips }] = await Promise.all([
    readUpstreams(git),
    readSettings(git, String.raw`^remote\..*\.url$`),
    readUserRefs(git),
  ]);
  for (const name of new Set(changed.map((key) => key.slice('branch.'.length, key.lastIndexOf('.'))))) {
    const keys = [`branch.${name}.remote`, `branch.${name}.merge`];
    const [remote, merge] = keys.map((key) => after[key]);
    const isUntouched = keys.every((key) => users[key] === before[key]);
    const isUnset = remote === undefined && merge === undefined;
    const isValid = (remote === '.' || `remote.${remote}.url` in urls) && isBranchName(merge ?? '');
    // A branch that the sandbox deleted is still the user's, and so is its upstream.
    const isShared = tips[BRANCHES + name] && record.end?.tips[BRANCHES + name];
    if (!isShared || !isUntouched || !(isUnset || isValid) || !isUtf8Name(`${name}${merge}`)) continue;
    for (const key of keys.filter((each) => after[each] !== users[each])) {
      const value = after[key];
      await git([
        'config',
        '--local',
        ...(value ? ['--replace-all', '--', key, value] : ['--unset-all', key]),
      ]);
    }
  }
}
