import type { BackendName } from './backend.js';
import type { Grant, HomeFiles, Policy, Variable } from './policy.js';
import type { Repository } from './repository.js';

/** Where the run's generated files appear, read-only. */
export const INSIDE = '/run/sbx';

export interface Mount extends Grant {
  /**
   * `scrubbed` is a read-only copy without credentials. `scratch` is an empty folder in memory.
   * A hidden file or folder reads as empty and cannot be written.
   */
  kind: 'read-only' | 'writable' | 'hidden-file' | 'hidden-folder' | 'scrubbed' | 'scratch' | 'link';
  role:
    'system' | 'toolchain' | 'agent' | 'sbx' | 'home' | 'project' | 'grant' | 'git' | 'host-run' | 'secret';
  path: string;
  /** The host's path when it differs, or a link's target. */
  from?: string;
  /** The path holds the files of an image or of `--rootfs`, in place of the host's. */
  replacesHost?: true;
  /** For an image: the engine that has it. `from` is then the image's name. */
  engine?: string;
  /** A mask that comes from one of sbx's own rules, not from `--hide`. */
  isBuiltIn?: boolean;
  /** The most that a scratch folder holds. */
  bytes?: number;
  /** Writes go to `upper`, and the host's folder stays as it is. */
  overlay?: { upper: string; work: string };
  /** For `--cache`: the user's own folder or file. Without an overlay, `from` is a private copy of it. */
  cacheOf?: string;
  /** For a hidden variable file: the patterns of the variables that it still shows. */
  shownVariables?: string[];
  /** `from` is a copy of a folder that ignores case, with these files and with empty places for other mounts. */
  copy?: { files: string[]; mountPoints: string[] };
}

/** A policy applied to this machine: all that a back end needs. Plain data, with no secret's value in it. */
export interface Plan {
  id: string;
  /** The back end that this plan is for, and its image if it has one. */
  backend: { name: BackendName; image?: string };
  agent?: { name: string; title: string; version?: string; testedWith: string };
  command: string[];
  project: string;
  cwd: string;
  policy: Policy;
  /** In the order of mounting. Nothing else of the host exists inside. */
  mounts: Mount[];
  /** Folders above a protected path. Renaming one would free the path, so they cannot be renamed. */
  pinned: string[];
  repositories: Repository[];
  /** How the project's changes are held back, with `--review`. */
  review?: 'overlay' | 'copy';
  /** A folder of the project that ignores case, because of which the sandbox works on a copy. */
  ignoresCase?: string;
  /** With `--git commit`: the repository that takes commits, and where they wait. */
  commit?: { repository: Repository; folder: string };
  variables: Variable[];
  home: { path: string; storage: string; files: HomeFiles[] };
  proxyPort: number;
  /** Holds the run's record, control socket and generated files. It is removed at exit. */
  runFolder: string;
  logFile: string;
  /** What the agent is told about its sandbox. */
  briefing: string;
  warnings: string[];
}

/** Whether a mount guards something that would otherwise be readable or writable. */
export const isProtection = ({ role, kind, from }: Mount): boolean => {
  // A private copy keeps the sandbox from the host's file.
  if (kind === 'writable') return role === 'host-run' && from !== undefined;
  return ['secret', 'git', 'host-run', 'grant'].includes(role) && kind !== 'link';
};

/** The host's folders that the sandbox can write, now or once a review is applied. */
export const writableFolders = ({ project, mounts }: Plan): string[] => [
  project,
  ...mounts.filter(({ kind, from }) => kind === 'writable' && !from).map(({ path }) => path),
];

export function freezePlan(plan: Plan): Plan {
  const waiting: object[] = [plan];
  for (const value of waiting) {
    for (const inner of Object.values(Object.freeze(value))) {
      if (typeof inner === 'object' && inner !== null) waiting.push(inner);
    }
  }
  return plan;
}

/** The plan without the values that the user gave with `--env`, which may be sensitive. */
export function withoutGivenValues(plan: Plan): Plan {
  const hide = (variables: Variable[]): Variable[] =>
    variables.map((each) => (each.given ? { ...each, value: undefined } : each));
  return {
    ...plan,
    variables: hide(plan.variables),
    policy: { ...plan.policy, variables: hide(plan.policy.variables) },
  };
}
