import { mkdirSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { digest } from '../../host/digest.js';
import { lstat, removeTree } from '../../host/files.js';
import { runGit } from '../../host/git.js';
import type { CommitNote } from '../../model/commits.js';
import type { FetchedModule } from '../../state/commit-record.js';
import { addLanded } from '../../state/landed.js';
import { messageOf, SbxError } from '../../text/errors.js';
import { encodeName, isUtf8Name, joinLines, openGit, placeGit, readSettings, type Git } from './git.js';
import { listCommitted } from './import-index.js';
import { receiveLfsObjects } from './lfs.js';
import { recordMove } from './origins.js';
import { findOwnFolder } from './private-refs.js';
import { receiveDangling, receiveHistory } from './receive.js';
import { GITLINK, isNewGitlink, listChangesBetween } from './stage.js';
import type { GitSync } from './update.js';
import { pointsTo } from './worktrees.js';

// A submodule that was fetched inside gets a new git folder. Its name, path and URL come from a commit that the
// user had, and only its objects and refs from the sandbox.

interface Superproject {
  git: Git;
  /** Relative to the common folder. */
  gitFolder: string;
  /** Relative to the project. */
  path: string;
  commit?: string;
}

/** Where a submodule's collected objects wait. */
export const moduleFolderOf = (folder: string, gitFolder: string): string =>
  join(folder, 'modules', digest(gitFolder).slice(0, 16));

export async function rebuildModules(sync: GitSync): Promise<CommitNote[]> {
  const { git, record } = sync;
  const commit = record.progress?.userHead.commit;
  const parents: Superproject[] = [{ git, gitFolder: findOwnFolder(record), path: '', commit }];
  const notes: CommitNote[] = [];
  // A submodule is listed before those inside it.
  for (const module of record.state?.modules ?? []) {
    const parent = parents.findLast(({ gitFolder }) =>
      module.gitFolder.startsWith(join(gitFolder, 'modules/')),
    );
    try {
      const rebuilt = await rebuildModule(sync, parent as Superproject, module);
      parents.push(rebuilt);
      notes.push({ ref: rebuilt.path, outcome: 'created', part: 'submodule' });
    } catch (error) {
      const why = `${messageOf(error)} To fetch it here: git submodule update --init`;
      notes.push({
        ref: module.gitFolder.replace(/.*modules\//, ''),
        outcome: 'kept',
        part: 'submodule',
        why,
      });
    }
  }
  return notes;
}

async function rebuildModule(
  sync: GitSync,
  parent: Superproject,
  module: FetchedModule,
): Promise<Superproject> {
  const { record, host } = sync;
  const name = relative(join(parent.gitFolder, 'modules'), module.gitFolder);
  const { path: inParent, url, pinned } = await readDeclaration(parent, name);
  const path = join(parent.path, inParent);
  const gitFolder = join(record.repository.commonFolder, module.gitFolder);
  if (lstat(gitFolder) || !pointsTo(record.project, path, gitFolder)) {
    throw new SbxError('bad-input', 'its git folder exists here, or its .git file leads elsewhere.');
  }
  const folder = moduleFolderOf(sync.folder, module.gitFolder);
  const own = {
    ...record,
    repository: { gitFolder, commonFolder: gitFolder, alternates: [] },
    progress: undefined,
  };
  const git = openGit(own, folder, host);
  const transfer = { git, record: own, folder, host };
  const { commit = '' } = module.refs.head;
  try {
    mkdirSync(gitFolder, { recursive: true });
    const format = commit.length === 64 ? ['--object-format=sha256'] : [];
    await runGit(host, ['init', '--quiet', '--template=', ...format], placeGit(own, folder));
    if (module.shallow.length > 0) writeFileSync(join(gitFolder, 'shallow'), joinLines(module.shallow));
    await receiveHistory(transfer, [...new Set([commit, ...Object.values(module.refs.tips)])], []);
    await receiveDangling(transfer);
    await receiveLfsObjects(git, own, folder);
    await writeModuleRefs(git, module);
    await git(['read-tree', commit]);
    await git(['config', '--', 'remote.origin.url', url]);
    await git(['config', 'remote.origin.fetch', '+refs/heads/*:refs/remotes/origin/*']);
    await git(['config', '--', 'core.worktree', relative(gitFolder, join(record.project, path))]);
    const hasPinned = await git(['cat-file', '-e', pinned]).then(
      () => true,
      () => false,
    );
    await recordMove({ ...transfer, known: [] }, hasPinned ? pinned : undefined, commit);
    await refuseNewGitlinks(git, commit, hasPinned ? pinned : undefined, path);
  } catch (error) {
    removeTree(gitFolder);
    throw error;
  }
  await parent.git(['config', '--', `submodule.${name}.url`, url]);
  await parent.git(['config', '--', `submodule.${name}.active`, 'true']);
  addLanded(record.id, host, { checkouts: [path] });
  return { git, gitFolder: module.gitFolder, path, commit: pinned };
}

/** With a gitlink in the index, git status would enter that folder and obey the config in it. */
async function refuseNewGitlinks(
  git: Git,
  commit: string,
  pinned: string | undefined,
  path: string,
): Promise<void> {
  if ((await listChangesBetween(git, pinned, commit)).some(isNewGitlink)) {
    throw new SbxError('bad-input', `the sandbox added a submodule to ${path}.`);
  }
}

async function readDeclaration({ git, commit }: Superproject, name: string) {
  const declared = commit
    ? await readSettings(git, '^submodule', ['--no-includes', '--blob', `${commit}:.gitmodules`])
    : {};
  const configured = await readSettings(git, String.raw`^(submodule|remote)\..*\.url$`);
  const path = declared[`submodule.${name}.path`] ?? '';
  const given = configured[`submodule.${name}.url`] ?? declared[`submodule.${name}.url`] ?? '';
  const url = /^\.\.?\//.test(given) ? resolveUrl(given, configured['remote.origin.url']) : given;
  const [mode, pinned = ''] = (await listCommitted(git, commit)).get(encodeName(path))?.split(' ') ?? [];
  // A value with `::` names a remote helper, which is a program.
  if (mode !== GITLINK || !url || /^-|::/.test(url)) {
    throw new SbxError(
      'bad-input',
      'the commit that you had checked out does not declare it with a plain URL.',
    );
  }
  return { path, url, pinned };
}

/** A relative URL starts from the superproject's. Without a remote, git resolves it when it is next needed. */
function resolveUrl(url: string, base: string | undefined): string {
  if (!base) return url;
  let resolved = base.replace(/\/$/, '');
  for (const part of url.split('/').filter((each) => each && each !== '.')) {
    if (part === '..') resolved = resolved.replace(/\/[^/:]*$|(?<=:)[^/:]*$/, '');
    else resolved += resolved.endsWith(':') ? part : `/${part}`;
  }
  return resolved;
}

async function writeModuleRefs(git: Git, { refs: { head, tips } }: FetchedModule): Promise<void> {
  const plain = Object.entries(tips).filter(([ref]) =>
    /^refs\/(heads|tags|remotes)\/|^refs\/stash$/.test(ref),
  );
  await git(
    ['update-ref', '-z', '--stdin'],
    plain.map(([ref, id]) => `update ${encodeName(ref)}\0${id}\0\0`).join(''),
  );
  if (head.ref && isUtf8Name(head.ref)) await git(['symbolic-ref', 'HEAD', head.ref]);
  else await git(['update-ref', '--no-deref', 'HEAD', head.commit ?? '']);
}
