import {
  appendFileSync,
  copyFileSync,
  cpSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { listFolder, lstat, makePrivateFolder, removeTree, stat } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { peekText } from '../../host/read-file.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import type { Repository } from '../../model/repository.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import { withoutCredentials } from '../../project/credentials.js';
import { keepSettings } from '../../project/git-config.js';
import {
  listChangedRefs,
  loadCommits,
  privateGitOf,
  saveCommits,
  type CommitRecord,
  type Refs,
} from '../../state/commit-record.js';
import { SbxError } from '../../text/errors.js';
import { borrowCollected, openGit, readUserRefs, type Git, type UserRefs } from './git.js';
import { formatLfsSettings } from './lfs.js';
import { LFS_ALTERNATE, USER_LFS_OBJECTS, USER_OBJECTS } from './plan.js';
import { OPERATION_MARKERS } from './private-refs.js';
import { moveIndex } from './stage.js';

// Signing keys stay outside, and packing would only copy the user's objects.
const OWN_SETTINGS =
  '\n[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n';

/** Makes the sandbox's private git folder from the user's, and from the commits that a review holds. */
export async function preparePrivateGit(
  { plan, protection, request: { host } }: PlannedRun,
  folder: string,
): Promise<void> {
  if (!plan.commit) return;
  const { id, project } = plan;
  const { repository } = plan.commit;
  refuseUnfinished(repository);
  const held = loadCommits(folder);
  const git = openGit({ project, repository }, folder, host);
  const [user, lfsSettings] = await Promise.all([readUserRefs(git), formatLfsSettings(git)]);
  const { start, shown } = continueFromHeld(user, held);
  const hidden = plan.mounts
    .filter(({ kind, role }) => role !== 'git' && ['hidden-file', 'hidden-folder', 'scrubbed'].includes(kind))
    .filter(({ path }) => isWithin(path, project))
    .map(({ path }) => relative(project, path));

  const common = privateGitOf(folder);
  const own = join(common, relative(repository.commonFolder, repository.gitFolder));
  removeTree(common);
  copyMetadata(repository, common, own);
  appendFileSync(join(common, 'config'), lfsSettings);
  for (const store of ['objects', 'lfs'].filter((name) => lstat(join(folder, name)))) {
    cpSync(join(folder, store), join(common, store), { recursive: true });
  }
  writeRefs(shown, user, common, own);
  makeMountPoints(plan, repository, common);
  writeAlternates(repository, common);

  const index = { GIT_INDEX_FILE: join(own, 'index'), ...(held && borrowCollected(folder)) };
  const onIndex: Git = (args, input) => git(['-c', 'core.splitIndex=false', ...args], input, index);
  await moveIndex(onIndex, index.GIT_INDEX_FILE, user.head.commit, shown.head.commit);
  await keepOutOfCommits(hidden, onIndex, common);
  // Git reads a file again if it is no older than the index, so the copy must not look newer.
  const written = stat(join(repository.gitFolder, 'index'))?.mtime;
  if (written) utimesSync(index.GIT_INDEX_FILE, written, written);
  const allHidden = [...new Set([...hidden, ...(held?.hidden ?? [])])];
  saveCommits(folder, {
    id,
    project,
    repository,
    start,
    hidden: allHidden,
    hostRunFiles: protection.hostRunFiles,
    leftovers: held?.leftovers,
    unfinished: held?.unfinished,
  });
}

/** Makes the folders that the user's objects, hooks and other git folders are mounted on. */
function makeMountPoints({ mounts }: Plan, { commonFolder }: Repository, common: string): void {
  for (const { path, role, kind, from = path } of mounts) {
    if (role === 'git' && kind === 'read-only' && isWithin(path, commonFolder) && stat(from)?.isDirectory()) {
      makePrivateFolder(join(common, relative(commonFolder, path)));
    }
  }
}

function writeAlternates({ commonFolder }: Repository, common: string): void {
  const alternates = [`../${USER_OBJECTS}`];
  if (lstat(join(common, USER_LFS_OBJECTS))) {
    makePrivateFolder(join(common, LFS_ALTERNATE));
    // Git LFS does not resolve a relative one.
    alternates.push(join(commonFolder, LFS_ALTERNATE));
  }
  writeText(join(common, 'objects/info/alternates'), `${alternates.join('\n')}\n`);
}

function refuseUnfinished({ gitFolder }: Repository): void {
  const [, operation] =
    Object.entries(OPERATION_MARKERS).find(([name]) => lstat(join(gitFolder, name))) ?? [];
  if (!operation) return;
  const advice = `Finish it or run git ${operation} --abort, or start without --git commit.`;
  throw new SbxError(
    'bad-input',
    `--git commit: a ${operation} is in progress in this repository. ${advice}`,
  );
}

/** Refs that a review holds continue from where its last run left them. All others are the user's. */
function continueFromHeld(
  { head, tips }: Refs,
  held: CommitRecord | undefined,
): { start: Refs; shown: Refs } {
  const start = { head, tips: { ...tips } };
  const shown = { head, tips: { ...tips } };
  if (!held?.end) return { start, shown };
  const changed = listChangedRefs(held);
  const copyChanged = (into: Refs, from: Refs): void => {
    for (const ref of changed) {
      if (from.tips[ref]) into.tips[ref] = from.tips[ref];
      else delete into.tips[ref];
    }
    const { ref, commit } = from.head;
    if (changed.includes('HEAD') || changed.includes(held.end?.head.ref ?? '')) {
      into.head = { ref, commit: ref ? into.tips[ref] : commit };
    }
  };
  copyChanged(start, held.start);
  copyChanged(shown, held.end);
  return { start, shown };
}

function writeText(file: string, text: string): void {
  mkdirSync(encodePath(dirname(file)), { recursive: true, mode: 0o700 });
  writeFileSync(encodePath(file), encodePath(text));
}

function copyMetadata({ commonFolder, gitFolder }: Repository, common: string, own: string): void {
  const copy = (from: string, to: string, names: string[]): void => {
    for (const name of names.filter((each) => lstat(join(from, each))?.isFile())) {
      makePrivateFolder(dirname(join(to, name)));
      copyFileSync(join(from, name), join(to, name));
    }
  };
  const readConfig = (file: string): string =>
    keepSettings(
      withoutCredentials(file) ?? peekText(file, { follow: false }) ?? '',
      // The private refs are plain files, which can be read back without git.
      ({ key }) => key !== 'extensions.refstorage',
    );
  const sharedIndexes = listFolder(gitFolder).filter((name) => name.startsWith('sharedindex.'));
  copy(commonFolder, common, ['shallow', 'info/exclude', 'info/attributes']);
  copy(gitFolder, own, ['index', 'commondir', 'gitdir', 'info/sparse-checkout', ...sharedIndexes]);
  writeText(join(common, 'config'), readConfig(join(commonFolder, 'config')) + OWN_SETTINGS);
  writeText(join(own, 'config.worktree'), readConfig(join(gitFolder, 'config.worktree')));
  const hooks = join(commonFolder, 'hooks');
  if (lstat(hooks)?.isSymbolicLink()) symlinkSync(readlinkSync(hooks), join(common, 'hooks'));
}

function writeRefs({ head, tips }: Refs, user: UserRefs, common: string, own: string): void {
  const packed = Object.entries(tips).map(([ref, id]) => `${id} ${ref}\n`);
  makePrivateFolder(join(common, 'refs/heads'));
  writeText(join(common, 'packed-refs'), packed.join(''));
  for (const [ref, target] of Object.entries(user.symbolic)) writeText(join(common, ref), `ref: ${target}\n`);
  writeText(join(own, 'HEAD'), head.ref ? `ref: ${head.ref}\n` : `${head.commit}\n`);
  if (own !== common && !lstat(join(common, 'HEAD'))) {
    writeText(join(common, 'HEAD'), 'ref: refs/heads/sbx-main-worktree\n');
  }
}

/** Hidden files read as empty, so git inside is told to take the tracked ones as unchanged and ignore the rest. */
async function keepOutOfCommits(hidden: string[], git: Git, common: string): Promise<void> {
  if (hidden.length === 0) return;
  const patterns = hidden.map((path) => `/${path.replace(/[\\*?[ ]/g, '\\$&').replaceAll('\n', '?')}`);
  makePrivateFolder(join(common, 'info'));
  appendFileSync(join(common, 'info/exclude'), `\n${patterns.join('\n')}\n`);
  const tracked = await git(['ls-files', '-z', '--', ...hidden]);
  if (tracked) await git(['update-index', '--skip-worktree', '-z', '--stdin'], tracked);
}
