import { confirm } from '#core/command/ask.js';
import { settingsOf } from '#core/command/options.js';
import { print, say } from '#core/command/output.js';
import { findProject } from '#core/project/root.js';
import { readConfigFile, type ConfigFile } from '#core/settings/config-file.js';
import { projectConfigFiles } from '#core/settings/config-places.js';
import { ruleListLayers } from '#core/settings/rule-list.js';
import { contentDigest, isTrusted, revokeTrust, splitByEffect, trust } from '#core/settings/trust.js';
import { printable } from '#core/text/printable.js';
import type { Invocation } from '../define/definer.js';

export async function trustProject({
  options,
  command,
  host,
}: Invocation<{ yes?: boolean; revoke?: boolean }>): Promise<number> {
  const project = findProject(host, settingsOf(command, host).project);
  const files = projectConfigFiles(project, host.cwd).data;
  if (files.length === 0) {
    say(`${project} has no sbx config, so there is nothing to trust. It would be in .sbxrc.yaml.`);
  }
  for (const file of files) {
    if (options.revoke) {
      revokeTrust(file, host);
      say(`${file} is no longer trusted.`);
      continue;
    }
    const config = readConfigFile(file, host, 'project');
    // Taken before the question, so that an edit made while the user reads is not trusted.
    const shown = contentDigest(config);
    const grants = grantsOf(config, project);
    if (grants.length === 0) {
      say(`${file} only tightens the sandbox, so it applies without trust.`);
      continue;
    }
    print([`${file} loosens the sandbox:`, ...grants.map((grant) => `  ${grant}`)].map(printable).join('\n'));
    if (!isTrusted(config, host) && !(await confirm('Trust this content?', options.yes))) return 1;
    trust(file, shown, host);
    say('trusted. Any edit to it ends the trust.');
  }
  return 0;
}

const grantsOf = ({ layers }: ConfigFile, project: string): string[] =>
  [...layers, ...ruleListLayers(layers)].flatMap((layer) => splitByEffect(layer, project).grants);
