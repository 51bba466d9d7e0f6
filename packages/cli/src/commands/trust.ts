import { resolve } from 'node:path';
import type { Command } from 'commander';
import { addSettings, confirm, print, say, settingsOf } from '#core/internal/command.js';
import { findProject, realPath } from '#core/internal/host.js';
import type { Host } from '#core/internal/model.js';
import {
  contentDigest,
  filesOf,
  isTrusted,
  projectConfigPlaces,
  revokeTrust,
  searchConfigs,
  trust,
  type ConfigFile,
} from '#core/internal/settings.js';
import { printable } from '#core/internal/text.js';
import { findHoldingProject } from './batch/project-limits.js';
import { readBatchFile } from './batch/read-file.js';
import { asConfigFile, listBatchGrants } from './batch/trust.js';
import { listGrants } from './grants.js';
import { asAction, type Invocation } from './invocation.js';

export function defineTrust(command: Command): void {
  addSettings(command, ['project'])
    .option('--yes', 'trust it without asking')
    .option('--revoke', 'end the trust')
    .action(asAction(trustProject));
}

interface Options {
  yes?: boolean;
  revoke?: boolean;
}

async function trustProject({
  args: [batchFile],
  options,
  command,
  host,
}: Invocation<Options>): Promise<number> {
  if (batchFile !== undefined) return trustBatchFile(batchFile, options, host);
  const project = findProject(host, settingsOf(command, host).project);
  const places = projectConfigPlaces(project, host.cwd);
  // Revoking must work for a file that no longer parses.
  const configs = options.revoke ? [] : searchConfigs(places, host, 'project');
  const revoked = options.revoke ? filesOf(places) : [];
  if (configs.length + revoked.length === 0) {
    say(`${project} has no sbx config, so there is nothing to trust. It would be in .sbxrc.yaml.`);
  }
  for (const file of revoked) revoke(file, project, host);
  for (const config of configs) {
    if (!(await review(config, () => listGrants(config.layers, project), project, options, host))) return 1;
  }
  return 0;
}

async function trustBatchFile(given: string, options: Options, host: Host): Promise<number> {
  const path = resolve(host.cwd, given);
  const project = findHoldingProject(path, host);
  if (project && options.revoke) {
    revoke(realPath(path), project, host);
    return 0;
  }
  const batch = readBatchFile(given, host);
  if (!project) {
    say(`${batch.file} is in no project, so it applies without trust.`);
    return 0;
  }
  const readGrants = (): string[] => listBatchGrants(batch, project);
  return (await review(asConfigFile(batch), readGrants, project, options, host)) ? 0 : 1;
}

function revoke(file: string, project: string, host: Host): void {
  revokeTrust(file, project, host);
  say(`${file} is no longer trusted.`);
}

/** Shows what a file loosens, and returns false if the user does not agree. */
async function review(
  config: ConfigFile,
  readGrants: () => string[],
  project: string,
  { yes }: Options,
  host: Host,
): Promise<boolean> {
  const { file } = config;
  // Taken before the question, so that an edit made while the user reads is not trusted.
  const shown = contentDigest(config);
  const grants = readGrants();
  if (grants.length === 0) {
    say(`${file} only tightens the sandbox, so it applies without trust.`);
    return true;
  }
  print([`${file} loosens the sandbox:`, ...grants.map((grant) => `  ${grant}`)].map(printable).join('\n'));
  if (!isTrusted(config, project, host) && !(await confirm('Trust this content?', yes))) return false;
  trust(config, shown, project, host);
  say('trusted. Any edit to it ends the trust.');
  return true;
}
