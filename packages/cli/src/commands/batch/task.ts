import { findRemoteServer, type HostRunChange, type Refusal, type RunResult } from '#core/internal/batch.js';
import { digest } from '#core/internal/host.js';
import type { Settings } from '#core/internal/settings.js';

/** One prompt on one repository. It is plain JSON. */
export interface Task {
  /** Unique in its file, and safe as a folder's name. It is the name, unless `repos` spreads the task. */
  id: string;
  name: string;
  prompt: string;
  preset: string;
  /** A URL, or an absolute path. */
  repo: string;
  check?: string;
  /** The file's options for all tasks, then this task's own. */
  settings: Settings[];
}

/** `done` is a success without a check. */
export type Outcome = 'passed' | 'done' | 'failed' | 'timed-out' | 'budget-spent' | 'stopped';

/** What a task's run leaves in its result folder. sbx writes it outside the sandbox. */
export interface TaskReport {
  /** The task's digest when it ran. */
  digest: string;
  outcome: Outcome;
  /** Why it did not succeed. */
  why?: string;
  /** The commit that it began from. */
  base?: string;
  /** Where its work ended. Missing if it made no commit. */
  tip?: string;
  commits: number;
  seconds: number;
  usage?: RunResult['usage'];
  refusals: Refusal[];
  /** Host-run files that its work adds or changes. */
  hostRun: Pick<HostRunChange, 'path' | 'why'>[];
  /** The versions of protected files that it made, which a later run must not take for the user's. */
  madeVersions?: string[];
  /** Some of its work is in no commit, and only the clone has it. */
  isUnsaved?: boolean;
  /** What sbx would have said during a run. */
  notes: string[];
}

export interface TaskFolders {
  clone: string;
  result: string;
}

/** The files of a result folder. */
export const RESULT_FILES = {
  report: 'report.json',
  output: 'output.txt',
  decisions: 'decisions.jsonl',
  bundle: 'commits.bundle',
  lfs: 'lfs',
};

export const BRANCH_PREFIX = 'sbx/';

export const branchOf = ({ name }: Task): string => BRANCH_PREFIX + name;

export const refOf = (task: Task): string => `refs/heads/${branchOf(task)}`;

export const isUrl = (repo: string): boolean => findRemoteServer(repo) !== undefined;

/** The last part of a path or URL, made safe as a folder's name. */
export const nameRepository = (repo: string): string =>
  (
    repo
      .replace(/(\/?\.git)?\/*$/, '')
      .split(/[/:]/)
      .at(-1) ?? ''
  )
    .replace(/[^\w.-]|^[.-]/g, '_')
    .slice(0, 60) || 'repository';

/** Tells apart repositories of the same name, in a folder's name or a task's id. */
export const uniqueRepositoryName = (repo: string): string =>
  `${nameRepository(repo)}-${digest(repo).slice(0, 8)}`;

/** Changes with what is asked. Options are left out, so that raising a limit does not repeat finished tasks. */
export const digestTask = ({ name, prompt, preset, repo, check }: Task): string =>
  digest(JSON.stringify([name, prompt, preset, repo, check]));

export const hasSucceeded = (outcome: string): boolean => outcome === 'passed' || outcome === 'done';
