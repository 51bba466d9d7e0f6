import type { BackendName, BackendOption, Check } from '../model/backend.js';
import type { Host } from '../model/host.js';
import type { Sandbox, SandboxSpec } from '../model/sandbox.js';
import type { RunRequest } from '../policy/request.js';
import type { Software } from '../software/software.js';

/** All that differs between the ways to run a sandbox. `writable` lists the folders from which no program is taken. */
export interface Backend {
  name: BackendName;
  /** Its name in messages. */
  title: string;
  options: BackendOption[];
  /** Whether the agent is the one that is installed on the host. */
  usesHostAgent: boolean;
  /** Whether the sandbox's root folder is a mount of its own that belongs to root, as an image is. */
  hasImageRoot: boolean;
  /** The command that runs Node inside. */
  node: string;

  /** Why it cannot be chosen on this machine, if it cannot. */
  findObstacle(host: Host, writable: string[]): Promise<string | undefined>;
  /** For `sbx doctor`: its program first, then what it can do here. */
  diagnose(host: Host, writable: string[]): Promise<[Check, ...Check[]]>;
  canMountOverlay(host: Host, project: string): boolean;
  findSoftware(request: RunRequest, writable: string[]): Promise<Software>;

  /** Begins the slow part of a start, which needs no plan. */
  warmUp?(): void;
  start(spec: SandboxSpec): Promise<Sandbox>;
  /** Releases what `warmUp` or `start` opened, once no sandbox runs. */
  close?(): void;
}
