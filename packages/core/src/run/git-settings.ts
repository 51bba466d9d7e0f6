import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { askGit } from '../host/git.js';
import { expandPath } from '../host/paths.js';
import { passesThrough } from '../host/programs.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { INSIDE, type Plan } from '../model/plan.js';
import { insideFolder } from '../plan/inside-files.js';
import {
  formatGitFolderCondition,
  GIT_TRACE,
  parseGitConfig,
  quoteGitValue,
  SPARSE_CONFIG,
} from '../project/git-config.js';
import { formatFilters } from './git-filters.js';

const COPIED = /^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile))$/;

/** The user's git identity, filters and ignore rules. Helpers, aliases and signing keys stay outside. */
export async function writeGitConfig(plan: Plan, host: Host): Promise<void> {
  const folder = join(host.environment.XDG_CONFIG_HOME || join(host.home, '.config'), 'git');
  const { GIT_CONFIG_GLOBAL } = host.environment;
  const files = GIT_CONFIG_GLOBAL
    ? [GIT_CONFIG_GLOBAL]
    : [join(folder, 'config'), join(host.home, '.gitconfig')];
  const [copied, filters] = await Promise.all([
    userSettings(files, plan.project, host),
    formatFilters(plan, host, files),
  ]);
  const settings = new Map(copied);
  const ignoreFile = expandPath(settings.get('core.excludesfile') ?? join(folder, 'ignore'), '/', host.home);
  const ignored = passesThrough(ignoreFile, [plan.project]) ? undefined : readTextIfReadable(ignoreFile);
  if (ignored !== undefined) writeFileSync(join(insideFolder(plan), 'gitignore'), ignored);

  // Other users' files appear as nobody's inside, which git would take for a threat.
  settings.set('core.excludesfile', `${INSIDE}/gitignore`).set('safe.directory', '*');
  const lines = [...settings].map(([key, value]) => {
    const [section, name] = key.split('.');
    return `[${section}]\n\t${name} = ${quoteGitValue(value)}\n`;
  });
  // Git servers want Basic credentials, so git is given the placeholder to send that way.
  const helpers = plan.policy.secrets.flatMap(({ name, hosts }) =>
    hosts.map(
      (each) =>
        `[credential "https://${each}"]\n\tusername = x-access-token\n\thelper = "!echo password=$${name} #"\n`,
    ),
  );
  writeFileSync(
    join(insideFolder(plan), 'gitconfig'),
    [...lines, filters, ...includeSparseSettings(plan), formatTrace(plan), ...helpers].join(''),
  );
}

/** These are not in the repository's config, since an agent may refuse to add a worktree if that has a conditional include. */
const includeSparseSettings = ({ commit, repositories }: Plan): string[] =>
  repositories
    .filter(({ commonFolder }) => commonFolder === commit?.repository.commonFolder)
    .map(
      ({ gitFolder }) =>
        `${formatGitFolderCondition(gitFolder)}\npath = ${quoteGitValue(join(gitFolder, SPARSE_CONFIG))}\n`,
    );

/** Git reads this setting from no repository's config. */
function formatTrace({ commit }: Plan): string {
  if (!commit) return '';
  const target = quoteGitValue(join(commit.repository.commonFolder, GIT_TRACE));
  return `[trace2]\nnormalTarget = ${target}\nnormalBrief = true\n`;
}

async function userSettings(files: string[], project: string, host: Host): Promise<[string, string][]> {
  const texts = files.map((file) => readTextIfReadable(file) ?? '');
  const settings = texts.flatMap(parseGitConfig);
  const copied = settings.filter(({ key }) => COPIED.test(key));
  // Starting git costs milliseconds, so it is asked only about includes, quotes and other fine points.
  const isPlain =
    !settings.some(({ key }) => key === '?' || key.startsWith('include')) &&
    !copied.some(({ line }) => /["\\]/.test(line)) &&
    !texts.some((text) => /\[(user|core|init)[ .]/i.test(text));
  if (isPlain) return copied.map(({ key, value }) => [key, value]);
  const query = ['config', '--includes', '--show-scope', '-z', '--get-regexp', COPIED.source];
  const listing = (await askGit(host, query, { cwd: project, writable: [project] })) ?? '';
  return [...listing.matchAll(/(?:^|\0)global\0([^\n\0]+)\n([^\0]*)/g)].map(([, key = '', value = '']) => [
    key,
    value,
  ]);
}
