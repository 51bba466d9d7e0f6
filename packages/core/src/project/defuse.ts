import { basename, dirname, join } from 'node:path';
import { lstat } from '../host/files.js';
import type { EarlierFinding, HostRunChange, HostRunFinding, SetAside } from '../model/host-run.js';
import type { Host } from '../model/host.js';
import { isWithinAny } from '../model/paths.js';
import { messageOf } from '../text/errors.js';
import { hasName } from './classify-host-run.js';
import {
  defuseGitFolder,
  defuseGitPointer,
  defuseUnseenSubmodules,
  describeObjectSources,
  isTrustedPointer,
  type GitInspection,
} from './defuse-git.js';
import { filterNpmSettings } from './harmless-settings.js';
import {
  keepHarmlessLines,
  moveToQuarantine,
  restoreLink,
  unlockFolders,
  type Quarantine,
} from './quarantine.js';
import { isUsersOwn, type UserEvidence } from './user-evidence.js';

/** What a run's sandbox could and could not have written. */
export interface RunBounds extends Quarantine {
  host: Host;
  /** Git folders that were read-only, by their paths at the start. */
  trustedGit: string[];
  /** Host folders that a sandbox can write. */
  writable: string[];
  /** Paths in the project that `--rw` opened. */
  opened: string[];
  approved: UserEvidence['approved'];
  landedBlobs?: UserEvidence['landedBlobs'];
  /** The worktrees and submodules whose git folders sbx rebuilt, relative to the project. */
  rebuilt?: string[];
  /** For a killed run: the time by which it was dead. What was made later is reported and left in place. */
  deadAt?: number;
}

interface Comparison {
  before: Map<string, EarlierFinding>;
  after: HostRunFinding[];
}

const isGit = ({ kind }: HostRunFinding): boolean => kind === 'git' || kind === 'bare-git';

/** Reports each new or changed finding, and sets aside what would take over the next launch or a shell prompt. */
export async function defuseFindings(
  differing: HostRunFinding[],
  comparison: Comparison,
  bounds: RunBounds,
): Promise<HostRunChange[]> {
  const { project, deadAt = Infinity } = bounds;
  const { moved, vacated, trustedGit, trustedWorkTrees } = traceReadOnlyFiles(differing, comparison, bounds);
  const seen = new Set(
    comparison.after.filter(({ kind }) => kind === 'git').map(({ path }) => join(project, path)),
  );
  const inspection: GitInspection = { ...bounds, trustedGit, seen, defused: new Set() };
  const evidence: UserEvidence = { ...bounds, trustedWorkTrees };

  const newWorkTrees = new Set<string>();
  const setAsideFor = async (finding: HostRunFinding): Promise<SetAside[]> => {
    const { path, kind, link } = finding;
    const earlier = vacated.has(path) ? undefined : comparison.before.get(path);
    const takesOver = isGit(finding) || kind === 'launcher' || hasName(path, '.npmrc');
    // No mount can hold a link in place.
    const formerLink = earlier?.link === link ? undefined : earlier?.link;
    if (kind === 'unchecked' || moved.has(finding) || (!formerLink && (earlier || !takesOver))) return [];
    unlockFolders(path, project);
    // The project folder is older than the run, so a repository made of it counts from its HEAD.
    if ((lstat(join(project, path === '.' ? 'HEAD' : path))?.birthtimeMs ?? 0) > deadAt) return [];
    if (await isUsersOwn(path, evidence, !takesOver)) return [];
    if (formerLink) return restoreLink(path, formerLink, bounds);
    if (kind === 'git' && !isTrustedPointer(join(project, path), trustedGit)) newWorkTrees.add(path);
    return defuseNew(finding, inspection);
  };

  // A `.git` file is judged by the folder that it leads to, so folders go first, from the top down.
  const rankOf = ({ path }: HostRunFinding): number =>
    lstat(join(project, path))?.isDirectory() ? path.length : Number.MAX_SAFE_INTEGER;
  const ranked = differing.map((finding) => ({ finding, rank: rankOf(finding) }));
  const changes: HostRunChange[] = [];
  for (const { finding } of ranked.sort((a, b) => a.rank - b.rank)) {
    const { path } = finding;
    if (await isPlainCheckout(finding, evidence, trustedGit, bounds.rebuilt)) continue;
    const earlier = comparison.before.get(path);
    const why = earlier?.why ?? finding.why;
    const change: HostRunChange = { path, why, change: earlier ? 'changed' : 'new', setAside: [] };
    try {
      change.setAside = await setAsideFor(finding);
      if (newWorkTrees.has(path)) {
        change.setAside.push(...(await defuseUnseenSubmodules(path, inspection, bounds.host)));
      }
      if (inspection.defused.has(join(project, path))) {
        change.why += describeObjectSources(join(project, path));
      }
    } catch (error) {
      change.failure = messageOf(error);
    }
    changes.push(change);
  }
  return changes;
}

/** A worktree or submodule that was checked out inside is no news, as long as it holds what the user's commits do. */
async function isPlainCheckout(
  { path, kind }: HostRunFinding,
  evidence: UserEvidence,
  trustedGit: string[],
  rebuilt: string[] = [],
): Promise<boolean> {
  if (!isWithinAny(path, rebuilt)) return false;
  if (kind === 'git') return isTrustedPointer(join(evidence.project, path), trustedGit);
  return isUsersOwn(path, evidence, false);
}

function defuseNew({ path, kind }: HostRunFinding, inspection: GitInspection): SetAside[] {
  if (kind === 'launcher') return moveToQuarantine(path, inspection);
  if (kind !== 'git' && kind !== 'bare-git') return keepHarmlessLines(path, filterNpmSettings, inspection);
  return lstat(join(inspection.project, path))?.isDirectory()
    ? defuseGitFolder(path, inspection)
    : defuseGitPointer(path, inspection);
}

/** Finds the read-only files again. A mount follows its file when the host moves it, and the sandbox cannot move one. */
function traceReadOnlyFiles(differing: HostRunFinding[], { before, after }: Comparison, bounds: RunBounds) {
  const absolute = (path: string): string => join(bounds.project, path);
  const byIdentity = new Map(
    [...before.values()]
      .filter(({ path, identity }) => identity && !isWithinAny(absolute(path), bounds.opened))
      .map((earlier) => [earlier.identity, earlier]),
  );
  const moved = new Set<HostRunFinding>();
  const vacated = new Set<string>();
  // Only on Linux does a container share the host's mounts.
  for (const finding of process.platform === 'linux' ? differing : []) {
    const earlier = byIdentity.get(finding.identity);
    if (earlier?.kind !== finding.kind || basename(earlier.path) !== basename(finding.path)) continue;
    // A `.git` file holds a relative path, which from another place may lead to another folder.
    if (finding.kind === 'git' && !lstat(absolute(finding.path))?.isDirectory()) continue;
    moved.add(finding);
    if (earlier.path !== finding.path) vacated.add(earlier.path);
  }
  const changed = new Set(differing);
  const kept = after.filter((finding) => isGit(finding) && (moved.has(finding) || !changed.has(finding)));
  const suspect = [...vacated, ...differing.filter((each) => !moved.has(each)).map(({ path }) => path)];
  const trustedGit = [
    ...bounds.trustedGit.filter((folder) => !isWithinAny(folder, suspect.map(absolute))),
    ...kept.map(({ path }) => absolute(path)),
  ];
  const trustedWorkTrees = after
    .filter((finding) => finding.kind === 'git')
    .filter((finding) => kept.includes(finding) || isTrustedPointer(absolute(finding.path), trustedGit))
    .map(({ path }) => dirname(absolute(path)));
  return { moved, vacated, trustedGit, trustedWorkTrees };
}
