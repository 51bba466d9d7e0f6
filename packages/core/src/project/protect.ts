import { dirname, join } from 'node:path';
import { maybeSecret } from '../catalog/secret-names.js';
import { lstat, stat } from '../host/files.js';
import { knownAgentFiles, packageFolder } from '../host/installation.js';
import { CaseProbe } from '../host/letter-case.js';
import { realPath } from '../host/paths.js';
import type { HostRunFile, HostRunFinding } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { isWithin, isWithinAny } from '../model/paths.js';
import type { Mount } from '../model/plan.js';
import { ASKED_FOR, type PatternGrant, type Policy } from '../model/policy.js';
import type { Repository } from '../model/repository.js';
import type { Preset } from '../preset/schema.js';
import { compileNameFilter } from './classify-host-run.js';
import { mayHoldCredentials, withoutCredentials } from './credentials.js';
import type { Glob } from './globs.js';
import { findHomeRunFiles } from './home-run-files.js';
import { HOST_RUN_FILES } from './host-run-files.js';
import { findHostRun } from './host-run.js';
import { protectGit } from './protect-git.js';
import { hideSecrets } from './secrets.js';
import { describeSteeringVariables } from './steering-variables.js';
import { ProjectTree } from './tree.js';

export interface ProjectProtection {
  mounts: Mount[];
  repositories: Repository[];
  warnings: string[];
  /** The table that this run goes by, with the rows of its presets and of the user's home. */
  hostRunFiles: HostRunFile[];
  /** The host-run files now, and a way to find them again after the run. */
  hostRun: HostRunFinding[];
  findHostRunAgain: (projectNow?: string) => HostRunFinding[];
  /** The names in a folder, which may be from the latest search for host-run files. */
  listNames: (folder: string) => string[];
  /** The project's folders, as that search found them. */
  listFolders: () => string[];
}

export const hostRunFiles = (presets: Preset[]): HostRunFile[] => [
  ...HOST_RUN_FILES,
  ...knownAgentFiles(),
  ...presets.flatMap(({ hostRun = {} }) => Object.entries(hostRun).map(([path, why]) => ({ path, why }))),
  ...presets.map(describeSteeringVariables),
];

/** Walks the project once, and decides what in it is hidden or read-only. */
export async function protectProject(
  project: string,
  policy: Policy,
  host: Host,
  presets: Preset[],
): Promise<ProjectProtection> {
  const [hide, reveal] = [
    await compileGlobs(policy.hide, project, host, new CaseProbe()),
    await compileGlobs(policy.reveal, project, host),
  ];
  const general = hostRunFiles(presets);
  const files = [...general, ...findHomeRunFiles(project, host, general, presets)];
  const mayBeHostRun = compileNameFilter(files);
  const tree = new ProjectTree(project, (name) => hide.length > 0 || mayBeHostRun(name) || maybeSecret(name));
  const hostRun = findHostRun(tree, files);
  const git = await protectGit(hostRun, project, host);
  const workTrees = git.repositories.flatMap(({ workTree }) => workTree ?? []);
  const secrets = await hideSecrets(tree, { hide, reveal, workTrees, host });

  const hidden = secrets.mounts.filter(({ role }) => role === 'secret').map(({ path }) => path);
  const opened = policy.writable
    .map(({ path }) => realPath(path))
    .filter((path) => path !== project && isWithin(path, project));
  const readOnly = [
    ...git.mounts,
    ...mountHostRunFiles(hostRun, project, reveal).filter(({ path }) => !isWithinAny(path, opened)),
  ];
  return {
    mounts: [
      ...readOnly.filter(({ path }) => !isWithinAny(path, hidden)),
      ...secrets.mounts,
      ...hideOutsidePaths(hide),
    ],
    repositories: git.repositories,
    warnings: [...git.warnings, ...secrets.warnings],
    hostRunFiles: files,
    hostRun,
    listNames: tree.listNames,
    listFolders: tree.listFolders,
    findHostRunAgain: (projectNow = project) => {
      if (projectNow !== project) {
        const wereClosed = hostRun.filter(({ kind }) => kind === 'unchecked').map(({ path }) => path);
        return findHostRun(new ProjectTree(projectNow, mayBeHostRun, wereClosed), files);
      }
      tree.refresh();
      return findHostRun(tree, files);
    },
  };
}

/** The masks of `--hide` outside the project, for the files that exist now. */
export const findOutsideMasks = async (policy: Policy, project: string, host: Host): Promise<Mount[]> =>
  hideOutsidePaths(await compileGlobs(policy.hide, project, host, new CaseProbe()));

async function compileGlobs(
  patterns: PatternGrant[],
  project: string,
  host: Host,
  probe?: CaseProbe,
): Promise<Glob[]> {
  if (patterns.length === 0) return [];
  const { compileGlob } = await import('./globs.js');
  return patterns.map((pattern) => compileGlob(pattern, project, host.home, probe));
}

function mountHostRunFiles(findings: HostRunFinding[], project: string, reveal: Glob[]): Mount[] {
  const found = findings
    .filter(({ kind }) => kind === 'protected' || kind === 'launcher')
    .map(({ path, why }) => ({
      path: realPath(join(project, path)),
      why,
      isRevealed: reveal.some((glob) => glob.matches(path)),
    }));
  const ownInstall = [join(packageFolder(), 'dist'), join(packageFolder(), 'bin'), dirname(process.execPath)];
  const own = ownInstall.map((path) => ({ path, why: 'sbx itself runs from it', isRevealed: false }));
  return [...found, ...own]
    .filter(
      ({ path }) =>
        path !== project && isWithin(path, project) && lstat(path) && !lstat(path)?.isSymbolicLink(),
    )
    .map(({ path, why, isRevealed }) => {
      const isScrubbed = !isRevealed && mayHoldCredentials(path) && withoutCredentials(path) !== undefined;
      return {
        kind: isScrubbed ? 'scrubbed' : 'read-only',
        path,
        role: 'host-run',
        source: 'sbx',
        reason: why,
      };
    });
}

/** `--hide` may also name a path in a folder that `--ro` or `--rw` shows. */
const hideOutsidePaths = (hide: Glob[]): Mount[] =>
  hide.flatMap(({ outside, source }): Mount[] => {
    const stats = outside ? stat(outside) : undefined;
    if (!outside || !stats) return [];
    const kind = stats.isDirectory() ? 'hidden-folder' : 'hidden-file';
    return [{ kind, path: realPath(outside), role: 'secret', source, reason: ASKED_FOR }];
  });
