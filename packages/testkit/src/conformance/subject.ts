import { dirname, join } from 'node:path';
import { passesThrough, searchPath, writableHere } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import type { Preset } from '#core/internal/preset.js';
import { agentFolder, locateAgent, type Agent } from '#core/internal/software.js';
import { SbxError } from '#core/internal/text.js';
import { verdict, type Check } from './report.js';

/** What is put to the test. */
export interface Subject {
  preset: Preset;
  /** As much of the user's environment as it takes to find the same agent from the lab. */
  env: Record<string, string | undefined>;
}

/** Finds the agent as a run would. */
export function findSubject(
  given: Preset,
  isInstalled: boolean,
  host: Host,
): { check: Check; subject?: Subject } {
  const title = 'the agent is installed';
  const preset = withoutHostAccess(given, isInstalled);
  const writable = writableHere(host);
  let agent: Agent;
  try {
    agent = locateAgent(preset, host, writable);
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    const hint = isInstalled ? [] : ['Until its preset is installed, the agent must be on PATH.'];
    return { check: verdict(title, [error.message, ...hint]) };
  }
  const folders = [
    ...searchPath(host.environment).filter((folder) => !passesThrough(folder, writable)),
    join(agentFolder(preset, host), 'bin'),
    // The Node that was chosen for the agent.
    ...agent.command.slice(0, -1).map((node) => dirname(node)),
  ];
  const passed = [...agent.passEnv, 'SBX_BWRAP'].map((name) => [name, host.environment[name]]);
  const env = { ...Object.fromEntries(passed), HOME: host.home, PATH: folders.join(':') };
  const drift =
    agent.version && agent.version !== preset.testedWith ? ` (testedWith is ${preset.testedWith})` : '';
  const found = `${preset.title} ${agent.version ?? 'of unknown version'}${drift} at ${agent.foundAt}`;
  return { check: verdict(title, [], [found]), subject: { preset, env } };
}

/**
 * No test sees the user's settings. And a preset that is not installed may be a project's file, so it cannot say
 * where on the host to look either. All that it can do is run a program on PATH, in a sandbox, in the lab.
 */
function withoutHostAccess(preset: Preset, isInstalled: boolean): Preset {
  const install = isInstalled
    ? preset.install
    : preset.install
        ?.filter((method) => !('path' in method))
        .map((method) => ({ ...method, variable: undefined }));
  return { ...preset, install, extends: undefined, copyIn: undefined, readOnly: undefined };
}
