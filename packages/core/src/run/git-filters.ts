import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { lstat } from '../host/files.js';
import { askGit } from '../host/git.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { Host } from '../model/host.js';
import { INSIDE, type Plan } from '../model/plan.js';
import { insideFolder } from '../plan/inside-files.js';
import { formatGitFolderCondition, parseGitConfig, quoteGitValue } from '../project/git-config.js';

// Without the user's filters, git inside would take each filtered file as changed, and commit it unfiltered.

const FILTER_KEY = /^filter\.(clean|smudge|process|required)$/;

/** The filters of the system's config, of the user's files and of what any config includes, as config text. */
export async function formatFilters(plan: Plan, host: Host, userFiles: string[]): Promise<string> {
  const texts = ['/etc/gitconfig', ...userFiles].map((file) => readTextIfReadable(file) ?? '');
  const own = plan.repositories.find(({ workTree }) => workTree === plan.project);
  const local = (own && readTextIfReadable(join(own.commonFolder, 'config'))) ?? '';
  // Starting git costs milliseconds, so it is asked only about includes and lines that are not understood.
  const needsGit = [...texts, local]
    .flatMap(parseGitConfig)
    .some(({ key }) => key === '?' || key.startsWith('include'));
  const filters = needsGit ? await askForFilters(plan, host) : texts.map(keepFilters).join('');
  return filters + redirectLfsStores(plan);
}

function keepFilters(text: string): string {
  let [section, kept] = ['', ''];
  for (const { key, line, header } of parseGitConfig(text)) {
    section = header || section;
    if (FILTER_KEY.test(key)) kept += `${section}\n${line.slice(header.length)}\n`;
  }
  return kept;
}

async function askForFilters({ project }: Plan, host: Host): Promise<string> {
  const query = [
    'config',
    '--includes',
    '-z',
    '--get-regexp',
    String.raw`^filter\..*\.(clean|smudge|process|required)$`,
  ];
  const listing = (await askGit(host, query, { cwd: project, writable: [project] })) ?? '';
  return [...listing.matchAll(/filter\.([^\n\0]*)\.(\w+)(?:\n([^\0]*))?\0/g)]
    .map(
      ([, name = '', key, value = 'true']) =>
        `[filter ${quoteGitValue(name)}]\n${key} = ${quoteGitValue(value)}\n`,
    )
    .join('');
}

/** Git LFS writes to its store even for `git status`, so a read-only repository gets a temporary one. */
function redirectLfsStores(plan: Plan): string {
  const readOnly = plan.repositories.filter(
    ({ gitFolder, commonFolder }) =>
      gitFolder !== plan.commit?.repository.gitFolder && lstat(join(commonFolder, 'lfs')),
  );
  if (readOnly.length === 0) return '';
  writeFileSync(join(insideFolder(plan), 'gitconfig-lfs'), '[lfs]\nstorage = /tmp/sbx-lfs\n');
  return readOnly
    .map(({ gitFolder }) => `${formatGitFolderCondition(gitFolder)}\npath = ${INSIDE}/gitconfig-lfs\n`)
    .join('');
}
