import { confirm } from '#core/command/ask.js';
import { settingsOf } from '#core/command/options.js';
import { print, say } from '#core/command/output.js';
import { findProject } from '#core/project/root.js';
import type { ConfigFile } from '#core/settings/config-file.js';
import { filesOf, projectConfigPlaces } from '#core/settings/config-places.js';
import { searchConfigs } from '#core/settings/config-search.js';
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
  const places = projectConfigPlaces(project, host.cwd);
  // Revoking must work for a file that no longer parses.
  const configs = options.revoke ? [] : searchConfigs(places, host, 'project');
  const revoked = options.revoke ? filesOf(places) : [];
  if (configs.length + revoked.length === 0) {
    say(`${project} has no sbx config, so there is nothing to trust. It would be in .sbxrc.yaml.`);
  }
  for (const file of revoked) {
    revokeTrust(file, host);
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
    if (!isTrusted(config, host) && !(await confirm('Trust this content?', options.yes))) return 1;
    trust(file, shown, host);
    say('trusted. Any edit to it ends the trust.');
  }
  return 0;
}

const grantsOf = ({ layers }: ConfigFile, project: string): string[] =>
  [...layers, ...ruleListLayers(layers)].flatMap((layer) => splitByEffect(layer, project).grants);
