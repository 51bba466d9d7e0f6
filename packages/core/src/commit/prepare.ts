import {
  appendFileSync,
  copyFileSync,
  cpSync,
  readlinkSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { SbxError } from '../errors.js';
import { listFolder, lstat, makePrivateFolder, readText, removeTree, stat } from '../host/files.js';
import type { Host } from '../host/host.js';
import { isWithin } from '../host/paths.js';
import type { Plan } from '../plan/plan.js';
import { withoutCredentials } from '../project/credentials.js';
import { keepSettings } from '../project/git-config.js';
import type { Repository } from '../project/git-layout.js';
import { hostRunFiles } from '../project/protect.js';
import { openGit, readUserRefs, withCollected, type Git, type UserRefs } from './git.js';
import { USER_OBJECTS } from './plan.js';
import {
  changedRefs,
  loadCommits,
  objectsOf,
  privateGitOf,
  saveCommits,
  type CommitRecord,
  type Refs,
} from './record.js';
import { moveIndex } from './stage.js';

const UNFINISHED = {
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
  'rebase-merge': 'rebase',
  'rebase-apply': 'rebase',
};
// Signing keys stay outside, and packing would only copy the user's objects.
const OWN_SETTINGS =
  '\n[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n';

/** Makes the sandbox's private git folder from the user's, and from the commits that a review holds. */
export async function prepare(plan: Plan, folder: string, host: Host): Promise<void> {
  if (!plan.commit) return;
  const { id, project } = plan;
  const { repository } = plan.commit;
  refuseUnfinished(repository);
  const held = loadCommits(folder);
  const git = openGit({ project, repository }, folder, host);
  const user = await readUserRefs(git);
  const { start, shown } = continuing(user, held);
  const hidden = plan.mounts
    .filter(({ kind, role }) => role !== 'git' && ['hidden-file', 'hidden-folder', 'scrubbed'].includes(kind))
    .filter(({ path }) => isWithin(path, project))
    .map(({ path }) => relative(project, path));

  const common = privateGitOf(folder);
  const own = join(common, relative(repository.commonFolder, repository.gitFolder));
  removeTree(common);
  copyMetadata(repository, common, own);
  if (held) cpSync(objectsOf(folder), join(common, 'objects'), { recursive: true });
  write(join(common, 'objects/info/alternates'), `../${USER_OBJECTS}\n`);
  writeRefs(shown, user, common, own);
  for (const { path } of plan.mounts.filter((mount) => mount.source === '--git')) {
    makePrivateFolder(join(common, relative(repository.commonFolder, path)));
  }

  const index = { GIT_INDEX_FILE: join(own, 'index'), ...(held && withCollected(folder)) };
  const onIndex: Git = (args, input) => git(['-c', 'core.splitIndex=false', ...args], input, index);
  await moveIndex(onIndex, index.GIT_INDEX_FILE, user.head.commit, shown.head.commit);
  await keepOutOfCommits(hidden, onIndex, common);
  // Git reads a file again if it is no older than the index, so the copy must not look newer.
  const written = stat(join(repository.gitFolder, 'index'))?.mtime;
  if (written) utimesSync(index.GIT_INDEX_FILE, written, written);
  const allHidden = [...new Set([...hidden, ...(held?.hidden ?? [])])];
  saveCommits(folder, { id, project, repository, start, hidden: allHidden, hostRunFiles: hostRunFiles([]) });
}

function refuseUnfinished({ gitFolder }: Repository): void {
  const [, operation] = Object.entries(UNFINISHED).find(([name]) => lstat(join(gitFolder, name))) ?? [];
  if (!operation) return;
  const advice = `Finish it or run git ${operation} --abort, or start without --git commit.`;
  throw new SbxError(
    'bad-input',
    `--git commit: a ${operation} is in progress in this repository. ${advice}`,
  );
}

/** Held refs go on from where they were. All others follow the user's. */
function continuing({ head, tips }: Refs, held: CommitRecord | undefined): { start: Refs; shown: Refs } {
  const [start, shown] = [
    { head, tips: { ...tips } },
    { head, tips: { ...tips } },
  ];
  if (!held?.end) return { start, shown };
  const changed = changedRefs(held);
  const take = (into: Refs, from: Refs): void => {
    for (const ref of changed) {
      if (from.tips[ref]) into.tips[ref] = from.tips[ref];
      else delete into.tips[ref];
    }
    const { ref, commit } = from.head;
    if (changed.includes('HEAD') || changed.includes(held.end?.head.ref ?? '')) {
      into.head = { ref, commit: ref ? into.tips[ref] : commit };
    }
  };
  take(start, held.start);
  take(shown, held.end);
  return { start, shown };
}

function write(file: string, text: string): void {
  makePrivateFolder(dirname(file));
  writeFileSync(file, text);
}

function copyMetadata({ commonFolder, gitFolder }: Repository, common: string, own: string): void {
  const copy = (from: string, to: string, names: string[]): void => {
    for (const name of names.filter((each) => lstat(join(from, each))?.isFile())) {
      makePrivateFolder(dirname(join(to, name)));
      copyFileSync(join(from, name), join(to, name));
    }
  };
  const configAt = (file: string): string =>
    keepSettings(
      withoutCredentials(file) ?? readText(file, { follow: false }) ?? '',
      // The private refs are plain files, which can be read back without git.
      ({ key }) => key !== 'extensions.refstorage',
    );
  const sharedIndexes = listFolder(gitFolder).filter((name) => name.startsWith('sharedindex.'));
  copy(commonFolder, common, ['shallow', 'info/exclude', 'info/attributes']);
  copy(gitFolder, own, ['index', 'commondir', 'gitdir', 'info/sparse-checkout', ...sharedIndexes]);
  write(join(common, 'config'), configAt(join(commonFolder, 'config')) + OWN_SETTINGS);
  write(join(own, 'config.worktree'), configAt(join(gitFolder, 'config.worktree')));
  const hooks = join(commonFolder, 'hooks');
  if (lstat(hooks)?.isSymbolicLink()) symlinkSync(readlinkSync(hooks), join(common, 'hooks'));
}

function writeRefs({ head, tips }: Refs, user: UserRefs, common: string, own: string): void {
  const packed = Object.entries(tips).map(([ref, id]) => `${id} ${ref}\n`);
  makePrivateFolder(join(common, 'refs/heads'));
  write(join(common, 'packed-refs'), packed.join(''));
  for (const [ref, target] of Object.entries(user.symbolic)) write(join(common, ref), `ref: ${target}\n`);
  write(join(own, 'HEAD'), head.ref ? `ref: ${head.ref}\n` : `${head.commit}\n`);
  if (own !== common && !lstat(join(common, 'HEAD'))) {
    write(join(common, 'HEAD'), 'ref: refs/heads/sbx-main-worktree\n');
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
