import { basename, isAbsolute } from 'node:path';
import { removeTree } from '../host/files.js';
import { isProgram } from '../host/programs.js';
import { findProject, makeEmptyProject, whyTooBroad } from '../host/project-root.js';
import { findPreset } from '../preset/catalog.js';
import { asksForText } from '../preset/modes.js';
import type { Preset } from '../preset/schema.js';
import type { Host } from '../model/host.js';
import type { Intent } from '../policy/request.js';
import { commandHost } from './invocation.js';
import { runWithOffers } from './run.js';

/** What a shim runs. Every word is the agent's, and sbx's options come from config files. */
export async function runAsAgent(name: string, words: string[]): Promise<number> {
  const host = commandHost();
  const preset = await findPreset(name, host);
  const [first = '', ...rest] = words;
  // An editor's process wrapper is given the editor's own copy of the agent.
  const isWrapper = isAbsolute(first) && basename(first, '.exe') === preset.command && isProgram(first);
  const intent = { preset, args: isWrapper ? rest : words, agentPath: isWrapper ? first : undefined };
  const needsNoProject = intent.args.length === 1 || whyTooBroad(findProject(host), host);
  if (asksForText(intent.args) && needsNoProject) return printAgentText(intent, preset, host);
  return runWithOffers(intent, {}, host, {});
}

/** The help and the version need no project, key or network, so they work from any folder. */
async function printAgentText(intent: Intent, preset: Preset, host: Host): Promise<number> {
  const { schemaVersion, name, title, testedWith, command, install, unpack, env, exclude } = preset;
  const alone = {
    schemaVersion,
    name,
    title,
    testedWith,
    command,
    install,
    unpack,
    env,
    exclude,
    providers: [],
  };
  const project = makeEmptyProject();
  try {
    const configuration = {
      project,
      home: 'tmp',
      quiet: true,
      review: false,
      git: 'read-only',
      noAsk: true,
    } as const;
    return await runWithOffers({ ...intent, preset: alone }, configuration, { ...host, cwd: project }, {});
  } finally {
    removeTree(project);
  }
}
