import { appendFileSync, copyFileSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { filesUnder, listFolder, lstat, makePrivateFolder, stat } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { peekText } from '../../host/read-file.js';
import type { Host } from '../../model/host.js';
import { isWithinAny } from '../../model/paths.js';
import { isProtection, type Mount, type Plan } from '../../model/plan.js';
import type { Repository } from '../../model/repository.js';
import { withoutCredentials } from '../../project/credentials.js';
import { keepSettings, SPARSE_CONFIG } from '../../project/git-config.js';
import { privateGitOf, type Checkout, type CommitRecord, type Head } from '../../state/commit-record.js';
import { decodeName, encodeName, isSameHead, openGit, type Git } from './git.js';
import {
  indexCopyOf,
  isMerged,
  isSkipped,
  listIndex,
  markSkipped,
  saveBase,
  useIndex,
  type Entries,
} from './index-entries.js';
import { mirrorOperation, digestOperation } from './operations.js';
import { findOwnFolder } from './private-refs.js';
import { moveIndex } from './stage.js';
import { loadWaiting, matchCopy } from './waiting-files.js';

const SPARSE_KEY = /^(core\.sparsecheckout|index\.sparse|sparse\.)/;
const SPARSE_SETTINGS =
  '[core]\nsparseCheckout = true\nsparseCheckoutCone = false\n[index]\nsparse = false\n' +
  '[sparse]\nexpectFilesOutsideOfPatterns = true\n';

export const readConfig = (file: string): string =>
  keepSettings(
    withoutCredentials(file) ?? peekText(file, { follow: false }) ?? '',
    // The private refs are plain files, which can be read back without git.
    ({ key }) => key !== 'extensions.refstorage',
  );

const listMounted = ({ mounts }: Plan, workTree: string, test: (mount: Mount) => boolean): string[] =>
  mounts
    .filter((mount) => mount.role !== 'git' && test(mount) && mount.path.startsWith(`${workTree}/`))
    .map(({ path }) => relative(workTree, path));

export const listHidden = (plan: Plan, workTree: string): string[] =>
  listMounted(plan, workTree, ({ kind }) => ['hidden-file', 'hidden-folder', 'scrubbed'].includes(kind));

/** Gives the sandbox a work tree's HEAD, index and unfinished operation. A review may show a later HEAD than the user's. */
export async function prepareCheckout(
  { plan, folder, host }: { plan: Plan; folder: string; host: Host },
  repository: Repository,
  usersHead: Head,
  head: Head,
  held?: CommitRecord,
): Promise<Checkout> {
  const { workTree = plan.project } = repository;
  const gitFolder = findOwnFolder({ repository });
  const own = makePrivateFolder(join(privateGitOf(folder), gitFolder));
  const sharedIndexes = listFolder(repository.gitFolder).filter((name) => name.startsWith('sharedindex.'));
  for (const name of ['commondir', 'gitdir', 'locked', 'info/sparse-checkout', ...sharedIndexes]) {
    if (!lstat(join(repository.gitFolder, name))?.isFile()) continue;
    makePrivateFolder(dirname(join(own, name)));
    copyFileSync(join(repository.gitFolder, name), join(own, name));
  }
  writeFileSync(join(own, 'config.worktree'), readConfig(join(repository.gitFolder, 'config.worktree')));
  writeFileSync(join(own, 'HEAD'), encodePath(head.ref ? `ref: ${head.ref}\n` : `${head.commit}\n`));
  const operation = digestOperation(repository.gitFolder);
  const heldOperation = held?.state?.operations[gitFolder]?.digest;
  if ((heldOperation ?? operation) === operation) {
    mirrorOperation(repository.gitFolder, privateGitOf(folder), gitFolder);
  }

  const git = openGit({ project: plan.project, repository }, folder, host);
  const index = indexCopyOf(folder, gitFolder);
  const onIndex = useIndex(git, index, folder);
  const usersIndex = join(repository.gitFolder, 'index');
  const continuesHeld = held?.checkouts && isSameHead(held.start.head, usersHead) && lstat(index);
  const written = stat(continuesHeld ? index : usersIndex)?.mtime;
  if (!continuesHeld) {
    rmSync(index, { force: true });
    if (written) copyFileSync(usersIndex, index);
    if (sharedIndexes.length > 0) await onIndex(['update-index', '--no-split-index']);
  }
  const users = await listIndex(continuesHeld ? git : onIndex);
  if (!continuesHeld) {
    saveBase(folder, gitFolder, users.entries);
    await moveIndex(onIndex, index, usersHead.commit, head.commit);
  }

  const hidden = listHidden(plan, workTree);
  const skipped = listMounted(plan, workTree, isProtection);
  const unskipped = listUncommitted(repository, skipped, hidden, users.entries);
  const checkout = { gitFolder, path: relative(plan.project, workTree), skipped, unskipped, operation };
  if (skipped.length > 0) {
    const { entries } = held ? await listIndex(onIndex) : users;
    const tracked = [...entries.keys()].filter(
      (path) => isMerged(entries.get(path)) && isSkipped(checkout, path),
    );
    await markSkipped(onIndex, tracked);
    await leaveOutOfCheckouts(git, folder, checkout, [...users.skipped].map(decodeName));
    excludePaths(folder, [...hidden, ...tracked.map(decodeName), ...listWaitingRemovals(repository)]);
  }
  if (lstat(index)) copyFileSync(index, join(own, 'index'));
  // Git reads a file again if it is no older than the index, so the copy must not look newer.
  if (written) utimesSync(join(own, 'index'), written, written);
  return checkout;
}

/** The protected files that are untracked, or differ from the index by the user's own edit. */
function listUncommitted(
  repository: Repository,
  skipped: string[],
  hidden: string[],
  entries: Entries,
): string[] {
  const { workTree = '', gitFolder } = repository;
  const waiting = loadWaiting(gitFolder);
  const isClean = (name: string): boolean => {
    const path = encodeName(name);
    const entry = entries.get(path) ?? '';
    const has = waiting[path]?.wants === entry ? waiting[path].has : entry;
    return [entry, has].some((each) => matchCopy(workTree, path, each));
  };
  const listFiles = (path: string): string[] =>
    lstat(join(workTree, path))?.isDirectory()
      ? filesUnder(join(workTree, path)).map((name) => join(path, name))
      : [path];
  const shown = skipped.filter((path) => !isWithinAny(path, hidden));
  return shown.flatMap(listFiles).filter((name) => !isWithinAny(name, hidden) && !isClean(name));
}

const toPattern = (path: string): string => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`;

/**
 * Git cannot write a protected file, so a sparse checkout leaves those out. It is turned on for this git folder
 * alone, since a worktree that is added inside takes over the patterns and must get every file.
 */
async function leaveOutOfCheckouts(
  git: Git,
  folder: string,
  { gitFolder, skipped, unskipped }: Checkout,
  usersSkipped: string[],
): Promise<void> {
  const common = privateGitOf(folder);
  const file = join(makePrivateFolder(join(common, gitFolder, 'info')), 'sparse-checkout');
  const setting = await git(['config', '--type=bool', '--default=false', 'core.sparseCheckout']);
  // Without a pattern, git would clear the skip-worktree bits that the user set by hand.
  const usersPatterns =
    setting.trim() === 'true'
      ? [peekText(file) ?? '/*']
      : ['/*', ...usersSkipped.map((path) => `!${toPattern(path)}`)];
  const leftOut = skipped.flatMap((path) => [`!${toPattern(path)}`, `!${toPattern(path)}/**`]);
  writeFileSync(
    file,
    encodePath(`${[...usersPatterns, ...leftOut, ...unskipped.map(toPattern)].join('\n')}\n`),
  );
  writeFileSync(join(common, gitFolder, SPARSE_CONFIG), SPARSE_SETTINGS);
  // The repository's own settings would override those.
  for (const config of [join(common, 'config'), join(common, gitFolder, 'config.worktree')]) {
    writeFileSync(
      config,
      keepSettings(readFileSync(config, 'utf8'), ({ key }) => !SPARSE_KEY.test(key)),
    );
  }
}

const listWaitingRemovals = ({ gitFolder }: Repository): string[] =>
  Object.entries(loadWaiting(gitFolder)).flatMap(([path, { wants }]) => (wants ? [] : decodeName(path)));

/** Hidden files read as empty, and a protected file stays when a checkout drops it. Neither may count as untracked. */
function excludePaths(folder: string, paths: string[]): void {
  const info = makePrivateFolder(join(privateGitOf(folder), 'info'));
  appendFileSync(join(info, 'exclude'), encodePath(`\n${paths.map(toPattern).join('\n')}\n`));
}
