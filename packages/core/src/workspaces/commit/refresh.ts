import { closeSync, cpSync, openSync, readFileSync, rmSync, statSync, lutimesSync } from 'node:fs';
import { join } from 'node:path';
import { withConfinedEntry, writeConfined } from '../../host/confined.js';
import { lstat } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { ifPresent } from '../../host/tree.js';
import { privateGitOf, saveCommits, type Checkout, type Head } from '../../state/commit-record.js';
import { attempt } from '../../text/errors.js';
import { viewCheckout } from './checkouts.js';
import { encodeName, isSameHead, isSamePlace, joinLines, readUserRefs } from './git.js';
import {
  copyEntries,
  indexCopyOf,
  isMerged,
  isSkipped,
  markSkipped,
  listDiffering,
  listIndex,
  loadBase,
  saveBase,
  useIndex,
  writeEntries,
} from './index-entries.js';
import { digestOperation, mirrorOperation } from './operations.js';
import { readLines } from './private-refs.js';
import { keepIndexTime } from './stage.js';
import { readStashes, writePrivateStashes } from './stashes.js';
import type { GitSync } from './update.js';

// Shows the user's commits, fetches, stashes and staged files in a running sandbox. It is written as plain files,
// through no link, under the locks that git takes.

interface Update {
  /** The files that git locks for it. */
  locks: string[];
  write: () => void;
}

/** Returns false if the sandbox changed something meanwhile, or holds a lock. Nothing is written then. */
export async function refreshSandbox(sync: GitSync, isUnchanged: () => boolean): Promise<boolean> {
  const { git, record, folder } = sync;
  const common = privateGitOf(folder);
  const own = { ...sync, user: await readUserRefs(git) };
  const updates = [...planRefs(own), ...(await planStashes(own))];
  for (const checkout of record.checkouts ?? []) {
    updates.push(
      ...(await planCheckout(checkout.path ? await viewCheckout(own, checkout) : own, checkout, own)),
    );
  }
  if (updates.length === 0) return true;
  const held: string[] = [];
  try {
    if (!isUnchanged()) return false;
    for (const lock of new Set(updates.flatMap(({ locks }) => locks.map((path) => `${path}.lock`)))) {
      const take = (place: string): number => openSync(encodePath(place), 'wx');
      const descriptor = attempt(() => withConfinedEntry(common, lock, take, { create: true }));
      if (descriptor === undefined) return false;
      closeSync(descriptor);
      held.push(lock);
    }
    for (const { write } of updates) write();
    saveCommits(folder, record);
    return true;
  } finally {
    for (const lock of held) removePrivate(common, lock);
  }
}

function removePrivate(common: string, path: string): void {
  ifPresent(() => withConfinedEntry(common, path, (place) => rmSync(encodePath(place), { force: true })));
}

/** The refs that only the user has changed. A remote's branch is always the user's. */
function listIncoming({ record: { start }, end, user }: GitSync): string[] {
  return Object.keys({ ...start.tips, ...user.tips }).filter(
    (ref) =>
      user.tips[ref] !== start.tips[ref] &&
      (end.tips[ref] === start.tips[ref] || ref.startsWith('refs/remotes/')) &&
      !/^refs\/(sbx|bisect|rewritten)\//.test(ref),
  );
}

function planRefs(sync: GitSync): Update[] {
  const { record, user, folder } = sync;
  const common = privateGitOf(folder);
  const refs = listIncoming(sync);
  const deleted = new Set(refs.filter((ref) => !user.tips[ref]).map(encodeName));
  const write = (): void => {
    if (deleted.size > 0) {
      // Without its header, git takes the file as unsorted and unpeeled.
      const lines = readLines(common, 'packed-refs').filter(
        (line) => /^\w/.test(line) && !deleted.has(line.split(' ')[1] ?? ''),
      );
      writeConfined(common, 'packed-refs', Buffer.from(joinLines(lines), 'latin1'));
    }
    for (const ref of refs) {
      const tip = user.tips[ref];
      if (tip) writeConfined(common, ref, `${tip}\n`);
      else removePrivate(common, ref);
      for (const tips of [record.start.tips, record.progress?.userTips ?? {}]) {
        if (tip) tips[ref] = tip;
        else delete tips[ref];
      }
    }
  };
  return refs.length > 0 ? [{ locks: ['packed-refs', ...refs], write }] : [];
}

async function planStashes({ git, record, end, folder }: GitSync): Promise<Update[]> {
  const stashes = await readStashes(git);
  const [users, shared, theirs] = [stashes, record.start.stashes, end.stashes].map((list = []) =>
    list.map(({ id }) => id).join(),
  );
  if (users === shared || theirs !== shared) return [];
  const write = (): void => {
    writePrivateStashes(privateGitOf(folder), stashes);
    record.start.stashes = stashes;
  };
  return [{ locks: ['refs/stash'], write }];
}

/** `view` is the sync as this checkout has it, and `whole` holds the record that is saved. */
async function planCheckout(view: GitSync, checkout: Checkout, whole: GitSync): Promise<Update[]> {
  const { record, end, user, folder } = view;
  const { gitFolder } = checkout;
  const common = privateGitOf(folder);
  const { ref, commit } = user.head;
  const willBeAt = ref && !listIncoming(whole).includes(ref) ? end.tips[ref] : commit;
  const isFollowing = isSameHead(end.head, record.start.head) || isSameHead(end.head, user.head);
  if (!isFollowing || willBeAt !== commit) return [];

  const updates = await planIndex(view, checkout);
  const operation = digestOperation(record.repository.gitFolder);
  if (operation !== checkout.operation && digestOperation(common, gitFolder) === checkout.operation) {
    const write = (): void => {
      mirrorOperation(record.repository.gitFolder, common, gitFolder);
      checkout.operation = operation;
    };
    updates.push({ locks: [], write });
  }
  if (isSameHead(user.head, record.start.head)) return updates;
  const file = join(gitFolder, 'HEAD');
  const write = (): void => {
    const hasSwitched = !isSamePlace(user.head, end.head);
    if (hasSwitched) writeConfined(common, file, encodePath(ref ? `ref: ${ref}\n` : `${commit}\n`));
    noteHead(whole, checkout, user.head, hasSwitched);
  };
  return [...updates, { locks: [file], write }];
}

function noteHead(
  { record }: GitSync,
  { path, gitFolder }: Checkout,
  head: Head,
  hasSwitched: boolean,
): void {
  const { start, progress } = record;
  if (path) start.heads = { ...start.heads, [gitFolder]: head };
  else start.head = head;
  if (!path && progress && hasSwitched) progress.userHead = head;
}

async function planIndex({ git, record, folder }: GitSync, checkout: Checkout): Promise<Update[]> {
  const { gitFolder } = checkout;
  const base = loadBase(folder, gitFolder);
  const users = await listIndex(git);
  const paths = listDiffering(users.entries, base);
  if (paths.length === 0) return [];
  const copy = indexCopyOf(folder, gitFolder);
  const shouldSkip = (path: string): boolean => users.skipped.has(path) || isSkipped(checkout, path);
  const onCopy = useIndex(git, copy, folder);
  const usersFolder = record.repository.gitFolder;
  const theirs = await listIndex(onCopy);
  if (digestOperation(usersFolder) && listDiffering(theirs.entries, base).length === 0) {
    // To abort the user's merge, git needs the file times that only the user's own index has.
    cpSync(join(usersFolder, 'index'), copy, { preserveTimestamps: true });
    const skipped = [...users.entries.keys()].filter(
      (path) => isMerged(users.entries.get(path)) && shouldSkip(path),
    );
    await keepIndexTime(copy, async () => {
      await onCopy(['update-index', '--no-split-index']);
      await markSkipped(onCopy, skipped);
    });
  } else {
    await writeEntries(onCopy, copy, paths, users.entries, shouldSkip);
  }
  if (!lstat(copy)) return [];
  const [common, index] = [privateGitOf(folder), join(gitFolder, 'index')];
  const write = (): void => {
    const { mtime } = statSync(copy);
    writeConfined(common, index, readFileSync(copy));
    withConfinedEntry(common, index, (place) => lutimesSync(place, mtime, mtime));
    copyEntries(paths, users.entries, base);
    saveBase(folder, gitFolder, base);
  };
  return [{ locks: [index], write }];
}
