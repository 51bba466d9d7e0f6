import { join } from 'node:path';
import { lstat, stat } from '../../host/files.js';
import { realPath } from '../../host/paths.js';
import { pinnedFolders } from '../../model/arrange-mounts.js';
import { isWithin, isWithinAny } from '../../model/paths.js';
import type { Mount, Plan } from '../../model/plan.js';
import type { Repository } from '../../model/repository.js';
import { privateGitOf } from '../../state/commit-record.js';
import { SbxError } from '../../text/errors.js';
import { printable, quoted } from '../../text/printable.js';
import { planHuskyFolder } from './husky.js';
import { listGitFolders } from './private-state.js';

/** In the git folder of a worktree that a sandbox added. */
export const REBUILT_MARKER = 'sbx-rebuilt';

/** Where the user's objects appear in the private git folder. It is as deep as `objects`, for relative alternates. */
export const USER_OBJECTS = 'user-objects';

/** Git LFS looks for objects in `lfs/objects` beside each alternate, so the user's appear beside an empty one. */
export const LFS_ALTERNATE = 'user-lfs/objects';
export const USER_LFS_OBJECTS = 'user-lfs/lfs/objects';

/** The linked worktrees in the project that an earlier run made. The sandbox can go on committing in them. */
export const listRebuiltWorktrees = ({ project, repositories }: Plan, own: Repository): Repository[] =>
  repositories.filter(
    ({ workTree, gitFolder, commonFolder }) =>
      commonFolder === own.commonFolder &&
      workTree?.startsWith(`${project}/`) &&
      lstat(join(gitFolder, REBUILT_MARKER)),
  );

/** Puts a private git folder in the place of the project's, with the user's objects and hooks read-only in it. */
export function planCommits(plan: Plan, folder: string): Plan {
  const { project, repositories } = plan;
  const repository = repositories.find(({ workTree }) => workTree === project);
  if (!repository) {
    const warning = '--git commit does nothing here: the project is not the top of a git work tree.';
    return { ...plan, warnings: [...plan.warnings, warning] };
  }
  const { commonFolder } = repository;
  const mask = plan.mounts.find(
    ({ role, path }) => role === 'secret' && (isWithin(path, commonFolder) || isWithin(commonFolder, path)),
  );
  if (mask) {
    const problem = `--git commit needs the git folder, and ${quoted(mask.path)} is hidden`;
    throw new SbxError('bad-input', `${problem}. Leave out ${printable(mask.source)} or --git commit.`);
  }
  const rebuilt = listRebuiltWorktrees(plan, repository);
  const otherWorktrees = repositories
    .filter(
      (other) => other !== repository && other.commonFolder === commonFolder && !rebuilt.includes(other),
    )
    .map(({ gitFolder }) => gitFolder)
    .filter((path) => path !== commonFolder && path !== repository.gitFolder);
  // Each submodule is mounted by itself, so that others can be fetched beside it. git-crypt's filter needs its keys.
  const modules = [...new Set([commonFolder, repository.gitFolder])].flatMap((each) =>
    listGitFolders(each, 'modules').map((path) => join(each, path)),
  );
  const shared = [
    ...['hooks', 'git-crypt'].map((name) => join(commonFolder, name)),
    ...modules,
    ...otherWorktrees,
  ].filter((path) => lstat(path)?.isDirectory());
  const lfsObjects = join(commonFolder, 'lfs/objects');
  const grant = { role: 'git', source: '--git' } as const;
  const mounts: Mount[] = [
    ...plan.mounts.filter(({ path }) => !isWithin(path, commonFolder) || isWithinAny(path, shared)),
    {
      ...grant,
      kind: 'writable',
      path: commonFolder,
      from: privateGitOf(folder),
      reason: 'a private git folder; only its commits come back',
    },
    {
      ...grant,
      kind: 'read-only',
      path: join(commonFolder, USER_OBJECTS),
      from: realPath(join(commonFolder, 'objects')),
      reason: "the repository's history",
    },
    ...shared.map((path): Mount => ({
      ...grant,
      kind: 'read-only',
      path,
      reason: 'git runs hooks and config',
    })),
  ];
  if (stat(lfsObjects)?.isDirectory()) {
    const path = join(commonFolder, USER_LFS_OBJECTS);
    mounts.push({
      ...grant,
      kind: 'read-only',
      path,
      from: realPath(lfsObjects),
      reason: "the repository's LFS files",
    });
  }
  mounts.push(...planHuskyFolder(plan, folder));
  mounts.sort((a, b) => a.path.split('/').length - b.path.split('/').length);
  const pinned = [...new Set([...plan.pinned, ...pinnedFolders(mounts)])].sort((a, b) => b.length - a.length);
  return { ...plan, mounts, pinned, commit: { repository, folder } };
}
