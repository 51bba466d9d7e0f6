import type { Command } from 'commander';
import { addSettings, confirm, print, say, settingsOf } from '#core/internal/command.js';
import { findProject } from '#core/internal/host.js';
import {
  contentDigest,
  filesOf,
  isTrusted,
  projectConfigPlaces,
  revokeTrust,
  ruleListLayers,
  searchConfigs,
  splitByEffect,
  trust,
  type ConfigFile,
} from '#core/internal/settings.js';
import { printable } from '#core/internal/text.js';
import { asAction, type Invocation } from './invocation.js';

export function defineTrust(command: Command): void {
  addSettings(command, ['project'])
    .option('--yes', 'trust it without asking')
    .option('--revoke', 'end the trust')
    .action(asAction(trustProject));
}

async function trustProject({
  options,
  command,
  host,
}: Invocation<{ yes?: boolean; revoke?: boolean }>): Promise<number> {
  const project = findProject(host, settingsOf(command, host).project);
  const places = projectConfigPlaces(project, host.cwd);
  // Revoking must work for a file that no longer parses.
  const configs = options.revoke ? [] : searchConfigs(places, host, 'project');
  const revoked = options.revoke ? filesOf(places) : [];
  if (configs.length + revoked.length === 0) {
    say(`${project} has no sbx config, so there is nothing to trust. It would be in .sbxrc.yaml.`);
  }
  for (const file of revoked) {
    revokeTrust(file, project, host);
    say(`${file} is no longer trusted.`);
  }
  for (const config of configs) {
    const { file } = config;
    // Taken before the question, so that an edit made while the user reads is not trusted.
    const shown = contentDigest(config);
    const grants = grantsOf(config, project);
    if (grants.length === 0) {
      say(`${file} only tightens the sandbox, so it applies without trust.`);
      continue;
    }
    print([`${file} loosens the sandbox:`, ...grants.map((grant) => `  ${grant}`)].map(printable).join('\n'));
    if (!isTrusted(config, project, host) && !(await confirm('Trust this content?', options.yes))) return 1;
    trust(config, shown, project, host);
    say('trusted. Any edit to it ends the trust.');
  }
  return 0;
}

const grantsOf = ({ layers }: ConfigFile, project: string): string[] =>
  [...layers, ...ruleListLayers(layers)].flatMap((layer) => splitByEffect(layer, project).grants);
