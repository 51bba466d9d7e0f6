import { join } from 'node:path';
import type { Host } from '../model/host.js';
import type { RunRequest } from '../policy/request.js';
import { projectKey } from '../state/stored.js';

export const homesFolder = (host: Host): string => join(host.folders.state, 'homes');

/** The host's folder behind the private home. sbx's records about it lie beside it, out of the sandbox's view. */
export function homeStorage({ policy, preset, project, host }: RunRequest, runFolder: string): string {
  if (policy.home === 'tmp') return join(runFolder, 'home');
  const scope = policy.home === 'agent' ? 'all-projects' : projectKey(project);
  return join(homesFolder(host), preset?.name ?? '_command', scope, 'home');
}
