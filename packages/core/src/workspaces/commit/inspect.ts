import type { HostRunFile } from '../../model/host-run.js';
import { isWithinAny } from '../../model/paths.js';
import { whyHostRuns } from '../../project/classify-host-run.js';
import type { CommitRecord } from '../../state/commit-record.js';
import { quoted } from '../../text/printable.js';
import { decodeName, formatRange, splitLines, type Git } from './git.js';
import { isNewGitlink, listChangesBetween, listChangesIn, type TreeChange } from './stage.js';

export interface Inspection {
  /** How many commits the user's repository did not have. */
  commits: number;
  hostRun: string[];
  /** The reason to keep them aside, if there is one. */
  objection?: string;
}

/** Looks at what the commits up to `tip` change. `from` is where the ref was, if it existed. */
export async function inspectCommits(
  git: Git,
  { hidden, hostRunFiles }: CommitRecord,
  known: string[],
  tip: string,
  from?: string,
): Promise<Inspection> {
  const commits = await git(['rev-list', '--stdin'], formatRange([tip], known));
  const made = await listChangesIn(git, commits);
  // A merge can drop a file that none of the new commits touches.
  const overall = from ? await listChangesBetween(git, from, tip) : [];
  const dropped = commits ? overall.filter(({ mode }) => Number(mode) === 0) : [];
  const secret = [...made, ...dropped].find(({ path }) => isWithinAny(decodeName(path), hidden));
  const gitlink = [...made, ...overall].find(isNewGitlink);
  const objections = [
    secret && `it changes ${quoted(decodeName(secret.path))}, which was hidden`,
    gitlink && `it adds ${quoted(decodeName(gitlink.path))} as a submodule`,
  ];
  return {
    commits: splitLines(commits).length,
    hostRun: listHostRun(made, hostRunFiles),
    objection: objections.find(Boolean) || undefined,
  };
}

export function listHostRun(changes: TreeChange[], files: HostRunFile[]): string[] {
  const paths = changes
    .filter(({ path, mode }) => Number(mode) !== 0 && whyHostRuns(decodeName(path), mode === '120000', files))
    .map(({ path }) => decodeName(path));
  return [...new Set(paths)];
}
