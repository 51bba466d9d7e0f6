import { dirname, isAbsolute } from 'node:path';
import { locateAgent, type Agent } from '#core/agent/locate.js';
import { SbxError } from '#core/errors.js';
import { stat } from '#core/host/files.js';
import type { Host } from '#core/host/host.js';
import { isWithinAny, realPath } from '#core/host/paths.js';
import { hostOnlyPath } from '#core/host/programs.js';
import { writableHere } from '#core/preset/places.js';
import type { Preset } from '#core/preset/schema.js';
import { verdict, type Check } from './report.js';

/** What is put to the test. */
export interface Subject {
  preset: Preset;
  /** As much of the user's environment as it takes to find the same agent from the lab. */
  env: Record<string, string>;
}

// A read-only mount does not stop a connection to a socket in it, and a daemon is a way out of the lab.
const SOCKET_FOLDERS = ['/run', '/var/run'];

/**
 * Finds the agent as a run would. The preset may be a project's file, so it loses the keys that show the
 * user's files, and all that it can still do is run an installed program in a sandbox in the lab.
 */
export function findSubject(preset: Preset, host: Host): { check: Check; subject?: Subject } {
  const title = 'the agent is installed';
  const writable = writableHere(host);
  let agent: Agent;
  try {
    agent = locateAgent(preset, host, writable);
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    return { check: verdict(title, [error.message]) };
  }
  const program = realPath(agent.foundAt);
  const stray = agent.paths.find((path) => isWithinAny(realPath(path), SOCKET_FOLDERS) || !stat(path));
  if (stray)
    return { check: verdict(title, [`${stray} is no install of ${program}. Correct the install entry.`]) };

  const roots = agent.passEnv.map((name) => [name, host.environment[name] ?? ''] as const);
  const folders = [agent.foundAt, ...agent.programs].map((path) => dirname(path));
  const env = {
    ...Object.fromEntries(roots.filter(([, path]) => isAbsolute(path) && stat(path)?.isDirectory())),
    ...(host.environment.SBX_BWRAP && { SBX_BWRAP: host.environment.SBX_BWRAP }),
    HOME: host.home,
    PATH: [...folders, hostOnlyPath(host.environment, writable[0] ?? host.folders.state)].join(':'),
  };
  const drift =
    agent.version && agent.version !== preset.testedWith ? ` (testedWith is ${preset.testedWith})` : '';
  return {
    check: verdict(
      title,
      [],
      [`${preset.title} ${agent.version ?? 'of unknown version'}${drift} at ${agent.foundAt}`],
    ),
    subject: { preset: { ...preset, extends: undefined, copyIn: undefined, readOnly: undefined }, env },
  };
}
