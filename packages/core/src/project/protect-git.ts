import { dirname, join } from 'node:path';
import { listFolder, lstat } from '../host/files.js';
import { expandPath, realPath } from '../host/paths.js';
import { readTextIfReadable } from '../host/read-file.js';
import type { HostRunFinding } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { ancestors, isWithin } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import type { Repository } from '../model/repository.js';
import { printable, quoted, shellWord } from '../text/printable.js';
import { withoutCredentials } from './credentials.js';
import { gitValues, parseGitConfig, type GitSetting } from './git-config.js';
import { readRepository } from './git-layout.js';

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
  const found = [...topsByFolder].flatMap(([folder, tops]) => findNamedInConfig(folder, tops, project, host));
  const named = found.map(({ path }) => path).filter((path) => lstat(path));
  const missing = found.filter(({ path, isConfig }) => isConfig && !lstat(path)).map(({ path }) => path);
  warnings.push(...[...new Set(missing)].map(describeMissingInclude));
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

const describeMissingInclude = (path: string): string =>
  `git's config includes ${quoted(path)}, which does not exist. The sandbox could create it, and git on the host ` +
  `would run what it names. To protect it, create it first: touch ${shellWord(printable(path))}`;

/** These config files and all that they include, whatever the condition, each with its settings. */
function readWithIncludes(files: string[], host: Host): Map<string, GitSetting[]> {
  const read = new Map<string, GitSetting[]>();
  const visit = (file: string): void => {
    const real = realPath(file);
    if (read.has(real)) return;
    const settings = parseGitConfig(readTextIfReadable(file) ?? '');
    read.set(real, settings);
    for (const path of ['include.path', 'includeif.path'].flatMap((key) => gitValues(settings, key))) {
      visit(expandPath(path, dirname(file), host.home));
    }
  };
  files.forEach(visit);
  return read;
}

/** Hook folders and included config files that lie in the writable part of the project, or would. */
function findNamedInConfig(
  commonFolder: string,
  tops: string[],
  project: string,
  host: Host,
): { path: string; isConfig: boolean }[] {
  const roots = [join(commonFolder, 'config'), join(host.home, '.gitconfig')];
  const configs = readWithIncludes(roots, host);
  const realRoots = roots.map(realPath);
  const included = [...configs.keys()].filter((path) => !realRoots.includes(path));
  const hooks = join(commonFolder, 'hooks');
  return [
    ...gitValues([...configs.values()].flat(), 'core.hookspath').flatMap((path) =>
      tops.map((top) => expandPath(path, top, host.home)),
    ),
    ...included,
    // A hook is often a link to a script in the work tree.
    hooks,
    ...listFolder(hooks)
      .filter((name) => !name.endsWith('.sample'))
      .map((name) => join(hooks, name)),
  ]
    .map(realPath)
    .filter((path) => path !== project && isWithin(path, project) && !isWithin(path, commonFolder))
    .map((path) => ({ path, isConfig: included.includes(path) }));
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
