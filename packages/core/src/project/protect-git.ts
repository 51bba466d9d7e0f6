import { dirname, join } from 'node:path';
import { listFolder, lstat } from '../host/files.js';
import { expandPath, realPath } from '../host/paths.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { HostRunFinding } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { ancestors, isWithin } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { Repository } from '../model/repository.js';
import { withoutCredentials } from './credentials.js';
import { gitValues, parseGitConfig } from './git-config.js';
import { configOf, readRepository } from './git-layout.js';

export interface GitProtection {
  repositories: Repository[];
  mounts: Mount[];
  warnings: string[];
}

/** Makes every repository in the project read-only and usable, with its credentials out of view. */
export async function protectGit(
  findings: HostRunFinding[],
  project: string,
  host: Host,
): Promise<GitProtection> {
  const warnings: string[] = [];
  const repositories: Repository[] = [];
  const pathsOf = (kind: string): string[] =>
    findings.filter((finding) => finding.kind === kind).map(({ path }) => join(project, path));
  for (const dotGit of pathsOf('git')) {
    const repository = await readRepository(dirname(dotGit), project, host, (warning) =>
      warnings.push(warning),
    );
    if (repository) repositories.push(repository);
  }
  repositories.push(
    ...pathsOf('bare-git').map((path) => ({ gitFolder: path, commonFolder: path, alternates: [] })),
  );

  const folders = repositories.flatMap(({ gitFolder, commonFolder, alternates }) => [
    commonFolder,
    gitFolder,
    ...alternates,
  ]);
  const all = new Set([...pathsOf('git').filter((path) => !lstat(path)?.isSymbolicLink()), ...folders]);
  const outermost = [...all].filter((path) => !ancestors(path).some((folder) => all.has(folder)));
  // Worktrees share one common folder, which is read once however many they are.
  const topsByFolder = new Map<string, string[]>();
  for (const { workTree, commonFolder } of repositories) {
    const tops = topsByFolder.get(commonFolder) ?? [];
    tops.push(workTree ?? commonFolder);
    topsByFolder.set(commonFolder, tops);
  }
  const named = [...topsByFolder].flatMap(([folder, tops]) => findNamedInConfig(folder, tops, project, host));
  const configs = [...new Set([...topsByFolder.keys()].flatMap(listConfigFiles)), ...named];
  const grant = { source: 'sbx', role: 'git' } as const;
  const mounts: Mount[] = [
    ...outermost.map((path): Mount => ({
      ...grant,
      kind: 'read-only',
      path,
      reason: 'git runs hooks and config',
    })),
    ...named.map((path): Mount => ({
      ...grant,
      kind: 'read-only',
      path,
      reason: "named in git's config",
      role: 'host-run',
    })),
    ...configs
      .filter((path) => withoutCredentials(path) !== undefined)
      .map((path): Mount => ({ ...grant, kind: 'scrubbed', path, reason: 'holds credentials' })),
  ];
  return { repositories, mounts, warnings };
}

/** Hook folders and included config files that lie in the writable part of the project. */
function findNamedInConfig(commonFolder: string, tops: string[], project: string, host: Host): string[] {
  const config = configOf(commonFolder);
  const own = parseGitConfig(readTextIfReadable(join(host.home, '.gitconfig')) ?? '');
  const hooks = join(commonFolder, 'hooks');
  return [
    ...gitValues([...own, ...config], 'core.hookspath').flatMap((path) =>
      tops.map((top) => expandPath(path, top, host.home)),
    ),
    ...['include.path', 'includeif.path']
      .flatMap((key) => gitValues(config, key))
      .map((path) => expandPath(path, commonFolder, host.home)),
    // A hook is often a link to a script in the work tree.
    hooks,
    ...listFolder(hooks)
      .filter((name) => !name.endsWith('.sample'))
      .map((name) => join(hooks, name)),
  ]
    .map(realPath)
    .filter(
      (path) => path !== project && isWithin(path, project) && !isWithin(path, commonFolder) && lstat(path),
    );
}

/** The config files of a git folder, its worktrees and its submodules. */
function listConfigFiles(folder: string): string[] {
  const isFolder = (path: string): boolean => lstat(path)?.isDirectory() ?? false;
  const below = (path: string): string[] =>
    isFolder(path)
      ? listFolder(path)
          .map((name) => join(path, name))
          .filter(isFolder)
      : [];
  // A submodule's name may hold slashes, so its git folder can lie deeper.
  if (!lstat(join(folder, 'HEAD'))) return below(folder).flatMap(listConfigFiles);
  const nested = [...below(join(folder, 'modules')), ...below(join(folder, 'worktrees'))];
  return [join(folder, 'config'), join(folder, 'config.worktree'), ...nested.flatMap(listConfigFiles)];
}
