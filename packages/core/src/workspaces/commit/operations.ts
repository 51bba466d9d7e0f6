import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeConfined, writeConfined } from '../../host/confined.js';
import { digest } from '../../host/digest.js';
import { filesUnder, lstat, removeTree, replaceFile } from '../../host/files.js';
import { listNames } from '../../host/tree.js';
import type { CommitNote } from '../../model/commits.js';
import type { Checkout, OperationState } from '../../state/commit-record.js';
import { joinLines } from './git.js';
import { inspectCommits } from './inspect.js';
import { isObjectId, OPERATION_MARKERS, readLines, readText } from './private-refs.js';
import type { GitSync } from './update.js';

// A merge, rebase, cherry-pick or revert in progress. The user's is copied in. Only a merge comes back, since
// the list of a rebase's steps can hold commands.

const OPERATION_FILES = [
  ...Object.keys(OPERATION_MARKERS),
  ...['MERGE_MSG', 'MERGE_MODE', 'MERGE_AUTOSTASH', 'MERGE_RR', 'AUTO_MERGE', 'REBASE_HEAD', 'sequencer'],
];
const PROGRESS_FILES = [
  ...['MERGE_HEAD', 'CHERRY_PICK_HEAD', 'REVERT_HEAD', 'sequencer/todo'],
  ...['orig-head', 'onto', 'done', 'next'].flatMap((name) => [
    `rebase-merge/${name}`,
    `rebase-apply/${name}`,
  ]),
];

/** Tells apart the operations of a git folder, and the steps of one. Empty if none is in progress. */
export function digestOperation(root: string, gitFolder = ''): string {
  const texts = PROGRESS_FILES.map((name) => readText(root, join(gitFolder, name)));
  return texts.some(Boolean) || isRebasing(root, gitFolder) ? digest(JSON.stringify(texts)) : '';
}

export const isRebasing = (root: string, gitFolder = ''): boolean =>
  listNames(root, gitFolder).some((name) => name === 'rebase-merge' || name === 'rebase-apply');

export function readOperation(common: string, gitFolder: string): OperationState {
  const heads = readLines(common, join(gitFolder, 'MERGE_HEAD'));
  const isMerge = heads.length > 0 && heads.every(isObjectId) && !isRebasing(common, gitFolder);
  const read = (name: string): string => readText(common, join(gitFolder, name));
  return {
    digest: digestOperation(common, gitFolder),
    merge: isMerge
      ? { heads, message: read('MERGE_MSG'), isNoFastForward: read('MERGE_MODE') === 'no-ff' }
      : undefined,
  };
}

/** Gives a checkout in the private git folder the operation that the user has in progress, or none. */
export function mirrorOperation(from: string, common: string, gitFolder: string): void {
  for (const name of [...OPERATION_FILES, 'ORIG_HEAD']) {
    removeConfined(common, join(gitFolder, name));
    const stats = lstat(join(from, name));
    if (!stats) continue;
    const files = stats.isDirectory() ? filesUnder(join(from, name)).map((file) => join(name, file)) : [name];
    for (const file of files) writeConfined(common, join(gitFolder, file), readFileSync(join(from, file)));
  }
}

/** Ends the user's operation once the sandbox has gone past it, and opens the merge that the sandbox has open. */
export async function importOperation(
  sync: GitSync,
  checkout: Checkout,
  state: OperationState | undefined,
): Promise<CommitNote[]> {
  const { record, end } = sync;
  const { gitFolder } = record.repository;
  if (!state) return [];
  const users = digestOperation(gitFolder);
  if (users === checkout.operation && state.digest !== users) {
    for (const name of OPERATION_FILES) removeTree(join(gitFolder, name));
    checkout.operation = '';
    if (state.merge && end.head.commit && (await isAcceptable(sync, state.merge.heads))) {
      const { heads, message, isNoFastForward } = state.merge;
      const write = (name: string, text: string): void =>
        replaceFile(join(gitFolder, name), Buffer.from(text, 'latin1'), 0o644);
      write('ORIG_HEAD', `${end.head.commit}\n`);
      write('MERGE_MSG', message);
      write('MERGE_MODE', isNoFastForward ? 'no-ff' : '');
      write('MERGE_HEAD', joinLines(heads));
      checkout.operation = digestOperation(gitFolder);
    }
  }
  if (state.digest !== checkout.operation || sync.isLive) return [];
  // The user has the same operation, or has finished it since, so nothing was lost.
  record.unfinished = undefined;
  const isOpen = state.merge && digestOperation(gitFolder) === state.digest;
  return isOpen ? [{ ref: 'MERGE_HEAD', outcome: 'unfinished', operation: 'merge', part: 'merge' }] : [];
}

async function isAcceptable({ git, record, known, types }: GitSync, heads: string[]): Promise<boolean> {
  for (const head of heads) {
    if (types.get(head) !== 'commit') return false;
    if ((await inspectCommits(git, record, known, head)).objection) return false;
  }
  return true;
}
