import { basename } from 'node:path';
import { PROXY_PORT } from '../squid/config.js';

/** Places and names inside an exported project. None depends on the user who exported it. */
export const HOME = '/home/agent';
export const USER = 'agent';
export const AGENT_SERVICE = 'agent';
export const PROXY_SERVICE = 'proxy';
export const PROXY_URL = `http://${PROXY_SERVICE}:${PROXY_PORT}`;
export const WORKSPACES = '/workspaces';
/** Where the files that presets name as {inside} are. */
export const GENERATED = '.sbx';

/** The project's name, in letters that mean nothing to Compose or to a devcontainer.json. */
export const projectName = (project: string): string =>
  basename(project)
    .toLowerCase()
    .match(/[a-z0-9]+/g)
    ?.join('-') ?? 'project';

export const workspaceOf = (project: string): string => `${WORKSPACES}/${projectName(project)}`;

/** Text that Compose does not interpolate. */
export const literal = (text: string): string => text.replaceAll('$', () => '$$');
