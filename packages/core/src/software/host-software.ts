import { realPath } from '../host/paths.js';
import { isProgram } from '../host/programs.js';
import { isWithin } from '../model/paths.js';
import type { RunRequest } from '../policy/request.js';
import { SbxError } from '../text/errors.js';
import { locateAgent, type Agent } from './agent/locate.js';
import { showAgent } from './agent/show.js';
import { describeMissingPrograms } from './missing-programs.js';
import type { Software } from './software.js';
import { systemMounts } from './system.js';
import { ToolMounts } from './tool-mounts.js';
import { showToolchains } from './toolchains.js';

/** The host's own system, the user's toolchains and the installed agent. */
export async function findHostSoftware(request: RunRequest, writable: string[]): Promise<Software> {
  const { host, project, preset } = request;
  const warnings: string[] = [];
  const agent = findAgent(request, writable, warnings);
  if (!request.command) warnings.push(...describeMissingPrograms(preset, host.environment));
  const system = systemMounts();
  const tools = new ToolMounts(host, writable, system);
  const { variables, files } = await showToolchains(tools, host, project, warnings);
  // Without capture, the first program in the sandbox is a few lines of Node that open the proxy's port.
  tools.showProgram(process.execPath);
  const shell = userShell(request, tools);
  const ofAgent = preset && agent ? showAgent(agent, preset, tools, host) : { mounts: [], variables: [] };
  if (host.environment.HOME) tools.follow(host.environment.HOME);
  const mounts = [...system, ...tools.mounts, ...ofAgent.mounts];
  return { mounts, variables: [...variables, ...ofAgent.variables], files, shell, agent, warnings };
}

/** A missing agent is only a warning where the request can do without it. */
export function findAgent(
  { preset, host, keyOptional, agentPath }: RunRequest,
  writable: string[],
  warnings: string[],
): Agent | undefined {
  try {
    return preset && locateAgent(preset, host, writable, agentPath);
  } catch (error) {
    if (!keyOptional || !(error instanceof SbxError)) throw error;
    warnings.push(error.message);
    return undefined;
  }
}

function userShell({ host, project }: RunRequest, tools: ToolMounts): string {
  const choices = [host.environment.SHELL, '/bin/bash', '/run/current-system/sw/bin/bash'];
  const usable = (path?: string): path is string =>
    path !== undefined &&
    path.startsWith('/') &&
    !/(nologin|false)$/.test(path) &&
    isProgram(path) &&
    !isWithin(realPath(path), project);
  const shell = choices.find(usable) ?? '/bin/sh';
  tools.showProgram(shell);
  return shell;
}
