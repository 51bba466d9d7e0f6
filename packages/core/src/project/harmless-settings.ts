import { stat } from '../host/files.js';
import { realPath } from '../host/paths.js';
import { isWithinAny } from '../model/paths.js';
import { keepSettings, parseGitConfig, type GitSetting } from './git-config.js';

// What git writes for init, clone, submodule and sparse-checkout. Any other setting might name a command.
const HARMLESS_GIT_KEYS = new Set(
  Object.entries({
    core: 'repositoryformatversion filemode bare logallrefupdates ignorecase precomposeunicode symlinks autocrlf sparsecheckout sparsecheckoutcone',
    index: 'sparse',
    user: 'name email',
    branch: 'remote merge rebase',
    remote: 'url fetch tagopt',
    submodule: 'url active branch',
    extensions: 'objectformat refstorage worktreeconfig',
    init: 'defaultbranch',
    commit: 'gpgsign',
    pull: 'rebase ff',
    push: 'default autosetupremote',
    fetch: 'prune',
  }).flatMap(([section, names]) => names.split(' ').map((name) => `${section}.${name}`)),
);
// Either of these makes git fetch from that remote by itself, even for `git status`.
export const PARTIAL_CLONE_KEYS = ['remote.promisor', 'remote.partialclonefilter'];
const NETWORK_URL = /^((https?|ssh|git):\/\/\w|\w[\w.@-]*:[\w~])[\w.@:/~+%-]*$/;
const HARMLESS_NPM_SETTING =
  /^\s*([#;].*|(save(-\w+)?|engine-strict|legacy-peer-deps|strict-peer-dep\w+|auto-install-peers|shamefully-hoist|(public-)?hoist-pattern(\[\])?|node-linker|package-lock|lockfile-version|fund|audit(-level)?|loglevel|progress|update-notifier|ignore-scripts)\s*=.*)?$/;

export const filterNpmSettings = (text: string): string =>
  text
    .split(/\r\n?|\n/)
    .filter((line) => HARMLESS_NPM_SETTING.test(line))
    .join('\n');

export interface GitConfigChecks {
  /** Host folders that a sandbox can write. */
  writable: string[];
  /** Whether `core.worktree` may have this value. */
  isOwnWorkTree: (value: string) => boolean;
}

/** A repository's config without the settings that could make git run a command. */
export function filterGitSettings(text: string, { writable, isOwnWorkTree }: GitConfigChecks): string {
  const mayFetch = hasOnlySafeRemotes(parseGitConfig(text), writable);
  return keepSettings(text, (setting) => {
    if (PARTIAL_CLONE_KEYS.includes(setting.key)) return mayFetch;
    if (setting.key === 'core.worktree') return isOwnWorkTree(readPlainValue(setting));
    return isHarmless(setting);
  });
}

/** A work tree's own config could override a remote that was checked, so it may set none. */
export const filterWorkTreeSettings = (text: string, { isOwnWorkTree }: GitConfigChecks): string =>
  keepSettings(text, (setting) =>
    setting.key === 'core.worktree'
      ? isOwnWorkTree(readPlainValue(setting))
      : isHarmless(setting) && !setting.key.startsWith('remote.'),
  );

/** A value with `::` names a remote helper, which is a program. */
const isHarmless = ({ key, line }: GitSetting): boolean =>
  HARMLESS_GIT_KEYS.has(key) && !line.replaceAll('"', '').includes('::');

/** The value, or nothing if it has quotes, escapes or a comment, which git might read in another way. */
const readPlainValue = ({ line }: GitSetting): string =>
  /^[ \t]*\w+ = ([^"\\#;\s]+(?: [^"\\#;\s]+)*)$/.exec(line)?.[1] ?? '';

/** Git starts a program in a local remote, and takes the name of a remote that has no URL for a path. */
function hasOnlySafeRemotes(settings: GitSetting[], writable: string[]): boolean {
  const withUrl = new Set<string>();
  const partial: string[] = [];
  let section = '';
  for (const setting of settings) {
    section = setting.header || section;
    if (PARTIAL_CLONE_KEYS.includes(setting.key)) partial.push(section);
    if (setting.key !== 'remote.url') continue;
    if (!isHarmless(setting) || !isSafeUrl(readPlainValue(setting), writable)) return false;
    withUrl.add(section);
  }
  return partial.every((each) => withUrl.has(each));
}

function isSafeUrl(url: string, writable: string[]): boolean {
  if (NETWORK_URL.test(url)) return true;
  const path = url.replace(/^file:\/\//, '').replace(/\/$/, '');
  const isRealPath = /^\/[^%]+$/.test(path) && realPath(path) === path && stat(path) !== undefined;
  return isRealPath && !isWithinAny(path, writable);
}
