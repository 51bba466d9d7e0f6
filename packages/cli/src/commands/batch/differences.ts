import { join } from 'node:path';
import { askGit } from '#core/internal/batch.js';
import { listFolder, lstat, peekText } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import { abridged } from '#core/internal/text.js';
import { WITHOUT_CONFIG } from './clone.js';
import { workTreeOf, type SourceRepository } from './repository.js';

const DEPENDENCIES = /(^|\/)(node_modules|\.?venv|vendor)\/$/;

/** How a fresh clone differs from the place where `sbx run` would have run. */
export async function listDifferences(
  source: SourceRepository,
  clone: string,
  host: Host,
): Promise<string[]> {
  const differences = workTreeOf(source) ? await describeUncommitted(source, clone, host) : [];
  if (lstat(join(clone, '.gitmodules'))) differences.push('submodules are empty folders in a task.');
  if (/^[^#].*\sfilter=/m.test(peekText(join(clone, '.gitattributes'), { follow: false }) ?? '')) {
    differences.push(
      'files with a git filter are as git stores them, so Git LFS files are pointers in a task.',
    );
  }
  const hooks = listFolder(join(source.commonFolder, 'hooks'));
  if (hooks.some((name) => !name.endsWith('.sample')) || lstat(join(source.path, '.husky/_'))) {
    differences.push("your git hooks do not run in a task. Put what they test in the task's check.");
  }
  return differences;
}

async function describeUncommitted(source: SourceRepository, clone: string, host: Host): Promise<string[]> {
  // Through the clone's git folder, before any sandbox has run there: it defines no filter for a file to name.
  const environment = {
    ...WITHOUT_CONFIG,
    GIT_DIR: join(clone, '.git'),
    GIT_WORK_TREE: source.path,
    GIT_INDEX_FILE: join(source.gitFolder, 'index'),
    GIT_OPTIONAL_LOCKS: '0',
  };
  const query = [
    'status',
    '--porcelain',
    '-z',
    '--no-renames',
    '--ignored=matching',
    '--ignore-submodules=all',
  ];
  const listing = await askGit(host, query, { cwd: source.path, writable: [source.path], environment });
  const start = `tasks start from commit ${source.commit.slice(0, 8)}, without`;
  if (listing === undefined) return [`${start} anything that is not committed.`];
  const entries = listing.split('\0').filter(Boolean);
  const listPaths = (isIgnored: boolean): string[] =>
    entries.filter((entry) => entry.startsWith('!!') === isIgnored).map((entry) => entry.slice(3));
  const [changed, ignored] = [listPaths(false), listPaths(true)];
  const hint = ignored.some((path) => DEPENDENCIES.test(path))
    ? ' A task that installs dependencies needs a registry (with: npm) or your cache (cache: npm).'
    : '';
  return [
    ...(changed.length > 0 ? [`${start} your uncommitted changes to ${abridged(changed, 3)}.`] : []),
    ...(ignored.length > 0 ? [`the clones lack what git ignores: ${abridged(ignored, 3)}.${hint}`] : []),
  ];
}
