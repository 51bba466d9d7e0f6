import { execFile } from 'node:child_process';
import { findHostPrograms, hostOnlyPath } from '../../host/programs.js';
import type { Environment, Host } from '../../model/host.js';
import type { Policy } from '../../model/policy.js';
import { attempt, SbxError } from '../../text/errors.js';
import { printable } from '../../text/printable.js';

export type EngineName = 'docker' | 'podman';

export class UnusableEngineError extends SbxError {
  /** The message without the advice to choose another back end. */
  readonly obstacle: string;

  constructor(problem: string, fix: string) {
    super('unsupported', `${problem}. ${fix}, or choose another --backend.`);
    this.obstacle = `${problem}. ${fix}.`;
  }
}

const PATIENCE_MS = 30_000;

/** An engine's command-line client. */
export interface Client {
  name: EngineName;
  path: string;
  env: Environment;
}

export interface Engine extends Client {
  /** What answered. On some systems `docker` is Podman. */
  isPodman: boolean;
  isRootless: boolean;
  /** Engines only warn of a limit that they cannot set. */
  enforces: Record<keyof Policy['limits'], boolean>;
  seccompProfile?: string;
}

interface Info {
  ServerVersion?: string;
  SecurityOptions?: string[];
  MemoryLimit?: boolean;
  CpuCfsQuota?: boolean;
  PidsLimit?: boolean;
  host?: { cgroupControllers?: string[]; security: { rootless: boolean; seccompProfilePath?: string } };
}

/** Never a program that a sandbox could have planted, nor with such programs on its PATH. */
export function findClient(name: EngineName, host: Host, writable: string[]): Client {
  const [path] = findHostPrograms(name, host.environment, writable);
  if (!path) {
    throw new UnusableEngineError(`${name} is not installed`, 'Install it');
  }
  const PATH = writable.reduce((kept, folder) => hostOnlyPath({ PATH: kept }, folder), host.environment.PATH);
  return { name, path, env: { ...host.environment, PATH, DOCKER_CLI_HINTS: 'false' } };
}

export async function reachEngine(client: Client): Promise<Engine> {
  const { stdout, complaint } = await askEngine(client, ['info', '--format', '{{json .}}']);
  const info = attempt(() => JSON.parse(stdout) as Info);
  if (info?.host) {
    const { cgroupControllers, security } = info.host;
    const has = (controller: string): boolean => cgroupControllers?.includes(controller) ?? false;
    return {
      ...client,
      isPodman: true,
      isRootless: security.rootless,
      enforces: { memoryBytes: has('memory'), cpus: has('cpu'), pids: has('pids') },
      seccompProfile: security.seccompProfilePath,
    };
  }
  if (!info?.ServerVersion) {
    throw new UnusableEngineError(`${client.name} does not answer (${complaint})`, 'Start it');
  }
  return {
    ...client,
    isPodman: false,
    isRootless: info.SecurityOptions?.includes('name=rootless') ?? false,
    enforces: { memoryBytes: !!info.MemoryLimit, cpus: !!info.CpuCfsQuota, pids: !!info.PidsLimit },
  };
}

/** Runs one command of the client. With `onLine` it may take any time, and reports its progress. */
export function askEngine(
  { path, env }: Client,
  args: string[],
  onLine?: (line: string) => void,
): Promise<{ failed: boolean; stdout: string; complaint: string }> {
  return new Promise((resolve) => {
    const options = { env, cwd: '/', timeout: onLine ? 0 : PATIENCE_MS, maxBuffer: Infinity };
    const child = execFile(path, args, options, (error, stdout, stderr) =>
      resolve({ failed: error !== null, stdout, complaint: lastWords(stderr) || 'it gave no reason' }),
    );
    child.stdin?.end();
    if (!onLine) return;
    const { createInterface } = process.getBuiltinModule('node:readline');
    for (const input of [child.stdout, child.stderr]) {
      if (input) createInterface({ input }).on('line', onLine);
    }
  });
}

export const lastWords = (output: string): string =>
  printable(
    output
      .split('\n')
      .filter((line) => line.trim() && !line.includes('--help'))
      .slice(-2)
      .join(' '),
  ).slice(0, 600);
