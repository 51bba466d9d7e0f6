import { locateAgent, type Agent } from '../agent/locate.js';
import { showAgent } from '../agent/show.js';
import { SbxError } from '../errors.js';
import type { Host } from '../host/host.js';
import { isWithin, realPath } from '../host/paths.js';
import { findHostPrograms, findSystemProgram, isProgram } from '../host/programs.js';
import type { HomeFiles, Policy, Variable } from '../policy/policy.js';
import { Installs } from './installs.js';
import type { Mount } from './plan.js';
import type { Request } from './request.js';
import { systemMounts } from './system.js';
import { showToolchains } from './toolchains.js';

/** The software that a sandbox has: its system, the user's toolchains and the agent. */
export interface Programs {
  mounts: Mount[];
  variables: Variable[];
  files: HomeFiles;
  shell: string;
  agent?: Agent;
  warnings: string[];
}

export async function programsFor(request: Request, writable: string[]): Promise<Programs> {
  const { name, rootfs } = request.policy.backend;
  if (name ? name !== 'bwrap' : rootfs === undefined && !hasBubblewrap(request.host, writable)) {
    const programs = await (await import('../container/programs.js')).containerPrograms(request, writable);
    if (programs) return programs;
  }
  refuseEngineOptions(request.policy);
  if (rootfs === undefined) return hostPrograms(request, writable);
  const find = (warnings: string[]): Agent | undefined => findAgent(request, writable, warnings);
  return (await import('../container/rootfs.js')).rootfsPrograms(request, rootfs, writable, find);
}

/** Whether there is one at all. One that fails is reported, and never passed over for an engine. */
export const hasBubblewrap = ({ environment }: Host, writable: string[]): boolean =>
  process.platform === 'linux' &&
  Boolean(
    environment.SBX_BWRAP ||
    findSystemProgram('bwrap') ||
    findHostPrograms('bwrap', environment, writable).length,
  );

function refuseEngineOptions({ backend, limits }: Policy): void {
  const given = { '--image': backend.image, '--container-runtime': backend.runtime, '--cpus': limits.cpus };
  const [option] = Object.entries(given).find(([, value]) => value !== undefined) ?? [];
  if (!option) return;
  const advice =
    'Add --backend docker or --backend podman, or leave it out of your options and config files.';
  throw new SbxError('unsupported', `${option} needs a container, and the back end is bubblewrap. ${advice}`);
}

async function hostPrograms(request: Request, writable: string[]): Promise<Programs> {
  const { host, project, preset } = request;
  const warnings: string[] = [];
  const agent = findAgent(request, writable, warnings);
  const system = systemMounts();
  const installs = new Installs(host, writable, system);
  const { variables, files } = await showToolchains(installs, host, project, warnings);
  // Without capture, the first program in the sandbox is a few lines of Node that open the proxy's port.
  installs.showProgram(process.execPath);
  const shell = userShell(request, installs);
  const ofAgent = preset && agent ? showAgent(agent, preset, installs, host) : { mounts: [], variables: [] };
  if (host.environment.HOME) installs.follow(host.environment.HOME);
  const mounts = [...system, ...installs.mounts, ...ofAgent.mounts];
  return { mounts, variables: [...variables, ...ofAgent.variables], files, shell, agent, warnings };
}

function findAgent(
  { preset, host, keyOptional }: Request,
  writable: string[],
  warnings: string[],
): Agent | undefined {
  try {
    return preset && locateAgent(preset, host, writable);
  } catch (error) {
    if (!keyOptional || !(error instanceof SbxError)) throw error;
    warnings.push(error.message);
    return undefined;
  }
}

function userShell({ host, project }: Request, installs: Installs): string {
  const choices = [host.environment.SHELL, '/bin/bash', '/run/current-system/sw/bin/bash'];
  const usable = (path?: string): path is string =>
    path !== undefined &&
    path.startsWith('/') &&
    !/(nologin|false)$/.test(path) &&
    isProgram(path) &&
    !isWithin(realPath(path), project);
  const shell = choices.find(usable) ?? '/bin/sh';
  installs.showProgram(shell);
  return shell;
}
