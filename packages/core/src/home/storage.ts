import { join } from 'node:path';
import type { Host } from '../host/host.js';
import { projectKey } from '../host/stored.js';
import type { Request } from '../plan/request.js';

export const homesFolder = (host: Host): string => join(host.folders.state, 'homes');

/** The host's folder behind the private home. sbx's records about it lie beside it, out of the sandbox's view. */
export function homeStorage({ policy, preset, project, host }: Request, runFolder: string): string {
  if (policy.home === 'tmp') return join(runFolder, 'home');
  const scope = policy.home === 'agent' ? 'all-projects' : projectKey(project);
  return join(homesFolder(host), preset?.name ?? '_command', scope, 'home');
}
