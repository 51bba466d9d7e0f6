import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { peekConfined } from '../../host/confined.js';
import { lstat, removeTree } from '../../host/files.js';
import type { CommitNote } from '../../model/commits.js';
import { hasName, matchHostRunFiles } from '../../project/classify-host-run.js';
import type { Checkout } from '../../state/commit-record.js';
import { addLanded } from '../../state/landed.js';
import { messageOf } from '../../text/errors.js';
import { viewCheckout } from './checkouts.js';
import { isUtf8Name, readUserRefs } from './git.js';
import { saveBase, writeEntries } from './index-entries.js';
import { inspectCommits } from './inspect.js';
import { importIndex, listCommitted } from './import-index.js';
import { recordMove } from './origins.js';
import { REBUILT_MARKER } from './plan.js';
import { GITLINK } from './stage.js';
import { keepRef, type GitSync } from './update.js';

/** Whether a folder of the project has a `.git` file that leads to this git folder, where the final check will see it. */
export function pointsTo(project: string, path: string, gitFolder: string): boolean {
  const isOutOfSight = path.split('/').some((part) => hasName(part, '.git') || hasName(part, 'node_modules'));
  const target = /^gitdir: (.+)\n?$/.exec(peekConfined(project, join(path, '.git')) ?? '')?.[1];
  return !isOutOfSight && target !== undefined && resolve(project, path, target) === gitFolder;
}

/** Registers the worktrees that the sandbox added in the project, each with a git folder that is made anew. */
export async function rebuildWorktrees(sync: GitSync): Promise<CommitNote[]> {
  const { record, end, types } = sync;
  const notes: CommitNote[] = [];
  for (const { gitFolder, path } of record.state?.worktrees ?? []) {
    const { ref, commit } = end.heads?.[gitFolder] ?? {};
    if (!commit || types.get(commit) !== 'commit') continue;
    const checkout = { gitFolder, path, skipped: [], unskipped: [], operation: '' };
    const why = sync.objection ?? (await findRefusal(sync, checkout, commit, ref));
    const failure = why ?? (await rebuildWorktree(sync, checkout, commit, ref).catch(messageOf));
    notes.push({ ref: path, outcome: failure ? 'kept' : 'created', part: 'worktree', why: failure });
    if (failure && !ref) {
      notes.push(...(await keepRef(sync, `refs/worktree/${commit.slice(0, 8)}`, commit, failure)));
    }
  }
  return notes;
}

async function findRefusal(
  { git, record, known }: GitSync,
  { gitFolder, path }: Checkout,
  commit: string,
  ref: string | undefined,
): Promise<string | undefined> {
  const own = join(record.repository.commonFolder, gitFolder);
  if (lstat(own)) return 'you added one of that name meanwhile';
  if (!pointsTo(record.project, path, own)) return 'its .git file does not lead to this repository';
  if (matchHostRunFiles(path, true, record.hostRunFiles).length > 0) return 'your tools run files from there';
  if (!ref) return (await inspectCommits(git, record, known, commit)).objection;
  const { tips, checkedOut } = await readUserRefs(git);
  const isFree = tips[ref] === commit && !checkedOut.includes(ref) && isUtf8Name(ref);
  return isFree ? undefined : `${ref} was not copied out, or another worktree has it checked out`;
}

async function rebuildWorktree(
  sync: GitSync,
  checkout: Checkout,
  commit: string,
  ref?: string,
): Promise<undefined> {
  const { record, folder, host } = sync;
  const own = join(record.repository.commonFolder, checkout.gitFolder);
  await recordMove(sync, record.progress?.userHead.commit, commit);
  mkdirSync(own, { recursive: true });
  try {
    writeFileSync(join(own, 'commondir'), '../..\n');
    writeFileSync(join(own, 'gitdir'), `${join(record.project, checkout.path, '.git')}\n`);
    writeFileSync(join(own, 'HEAD'), ref ? `ref: ${ref}\n` : `${commit}\n`);
    writeFileSync(join(own, REBUILT_MARKER), '');
    const view = await viewCheckout(sync, checkout);
    // It starts with the submodules that the user has, since the sandbox may add none.
    const committed = await listCommitted(view.git, record.progress?.userHead.commit);
    const gitlinks = new Map([...committed].filter(([, entry]) => entry.startsWith(GITLINK)));
    await writeEntries(view.git, join(own, 'index'), [...gitlinks.keys()], gitlinks, () => false);
    saveBase(folder, checkout.gitFolder, gitlinks);
    await importIndex(view, checkout, true);
  } catch (error) {
    removeTree(own);
    throw error;
  }
  addLanded(record.id, host, { checkouts: [checkout.path] });
}
