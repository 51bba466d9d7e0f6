import { copyFileSync, cpSync, mkdirSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { lstat, makePrivateFolder, removeTree, stat } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { isWithin } from '../../model/paths.js';
import type { Plan } from '../../model/plan.js';
import { BRANCHES, type Repository } from '../../model/repository.js';
import type { PlannedRun } from '../../plan/planned-run.js';
import {
  listChangedRefs,
  loadCommits,
  privateGitOf,
  saveCommits,
  type CommitRecord,
  type Refs,
} from '../../state/commit-record.js';
import { openGit, readUserRefs, type UserRefs } from './git.js';
import { makeHuskyFolder } from './husky.js';
import { LFS_ALTERNATE, listRebuiltWorktrees, USER_LFS_OBJECTS, USER_OBJECTS } from './plan.js';
import { listHidden, prepareCheckout, readConfig } from './prepare-checkout.js';
import { readStashes, writePrivateStashes } from './stashes.js';
import { mayHaveUpstreams, readUpstreams } from './upstreams.js';

// Signing keys stay outside, and packing would only copy the user's objects.
const OWN_SETTINGS =
  '\n[commit]\ngpgSign = false\n[tag]\ngpgSign = false\n[gc]\nauto = 0\n[maintenance]\nauto = false\n' +
  // An index is read back as one file, and LFS objects from the usual place only.
  '[core]\nsplitIndex = false\n[lfs]\nstorage = lfs\n';

/** Makes the sandbox's private git folder from the user's, and from the commits that a review holds. */
export async function preparePrivateGit(
  { plan, protection, request: { host } }: PlannedRun,
  folder: string,
): Promise<void> {
  if (!plan.commit) return;
  const { id, project } = plan;
  const { repository } = plan.commit;
  const held = loadCommits(folder);
  const git = openGit({ project, repository }, folder, host);
  const config = readConfig(join(repository.commonFolder, 'config'));
  const [user, upstreams] = await Promise.all([
    readUserRefs(git),
    config && !mayHaveUpstreams(config) ? {} : readUpstreams(git),
  ]);
  const stashes = user.hasStash ? await readStashes(git) : [];
  const { start, shown } = continueFromHeld(user, held);
  start.stashes = held?.end?.stashes ? held.start.stashes : stashes;

  const common = privateGitOf(folder);
  removeTree(common);
  copyMetadata(repository, common, config);
  for (const store of ['objects', 'lfs'].filter((name) => lstat(join(folder, name)))) {
    cpSync(join(folder, store), join(common, store), { recursive: true });
  }
  writeRefs(shown, user, common);
  writePrivateStashes(common, held?.end?.stashes ?? stashes);
  makeMountPoints(plan, repository, common);
  makeHuskyFolder(plan, folder);
  writeAlternates(repository, common);

  const preparation = { plan, folder, host };
  const checkouts = [await prepareCheckout(preparation, repository, user.head, shown.head, held)];
  start.heads = {};
  for (const worktree of listRebuiltWorktrees(plan, repository)) {
    const { head } = await readUserRefs(openGit({ project, repository: worktree }, folder, host));
    const shownHead = head.ref ? { ref: head.ref, commit: shown.tips[head.ref] } : head;
    const checkout = await prepareCheckout(preparation, worktree, head, shownHead);
    checkouts.push(checkout);
    start.heads[checkout.gitFolder] = head;
  }
  const hidden = checkouts.flatMap(({ path }) => listHidden(plan, join(project, path)));
  const branches = Object.entries(user.tips).flatMap(([ref, tip]) => (ref.startsWith(BRANCHES) ? tip : []));
  saveCommits(folder, {
    id,
    project,
    repository,
    start,
    hidden: [...new Set([...hidden, ...(held?.hidden ?? [])])],
    hostRunFiles: protection.hostRunFiles,
    leftovers: held?.leftovers,
    unfinished: held?.unfinished,
    checkouts,
    progress: {
      userTips: { ...start.tips },
      userHead: start.head,
      branches: [...new Set(branches)],
      upstreams,
      landed: {},
      stashes: [],
    },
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

/** Refs that a review holds continue from where its last run left them. All others are the user's. */
function continueFromHeld(
  { head, tips }: Refs,
  held: CommitRecord | undefined,
): { start: Refs; shown: Refs } {
  const start: Refs = { head, tips: { ...tips } };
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
  // An earlier release held the newest stash as a ref, where the user's list now goes.
  const stash = shown.tips['refs/stash'];
  if (stash) shown.tips[`refs/stash-${stash.slice(0, 8)}`] = stash;
  delete shown.tips['refs/stash'];
  return { start, shown };
}

function writeText(file: string, text: string): void {
  mkdirSync(encodePath(dirname(file)), { recursive: true, mode: 0o700 });
  writeFileSync(encodePath(file), encodePath(text));
}

function copyMetadata(repository: Repository, common: string, config: string): void {
  const { commonFolder } = repository;
  for (const name of ['shallow', 'info/exclude', 'info/attributes']) {
    if (!lstat(join(commonFolder, name))?.isFile()) continue;
    makePrivateFolder(dirname(join(common, name)));
    copyFileSync(join(commonFolder, name), join(common, name));
  }
  writeText(join(common, 'config'), config + OWN_SETTINGS);
  const hooks = join(commonFolder, 'hooks');
  if (lstat(hooks)?.isSymbolicLink()) symlinkSync(readlinkSync(hooks), join(common, 'hooks'));
}

function writeRefs({ tips }: Refs, user: UserRefs, common: string): void {
  const packed = Object.entries(tips).map(([ref, id]) => `${id} ${ref}\n`);
  makePrivateFolder(join(common, 'refs/heads'));
  writeText(join(common, 'packed-refs'), packed.join(''));
  for (const [ref, target] of Object.entries(user.symbolic)) writeText(join(common, ref), `ref: ${target}\n`);
  // Unless the project is a linked worktree, its own HEAD replaces this.
  writeText(join(common, 'HEAD'), 'ref: refs/heads/sbx-main-worktree\n');
}
