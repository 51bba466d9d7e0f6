import { locateAgent } from '#core/agent/locate.js';
import { print, printJson } from '#core/command/output.js';
import { SbxError } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { PROVIDERS } from '#core/policy/providers.js';
import { bundledPresets, findPreset } from '#core/preset/catalog.js';
import type { Preset } from '#core/preset/schema.js';
import { findProject, whyTooBroad } from '#core/project/root.js';
import { table } from '#core/text/table.js';
import type { Invocation } from '../define/definer.js';

export interface AgentStatus {
  installed: boolean;
  version?: string;
  path?: string;
  problem?: string;
}

/** Whether a preset's agent is there. It is found by its files and never run. */
export function agentStatus(preset: Preset, host: Host): AgentStatus {
  const project = findProject(host);
  try {
    const { version, foundAt } = locateAgent(preset, host, whyTooBroad(project, host) ? [] : [project]);
    return { installed: true, version, path: foundAt };
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    return { installed: error.code !== 'agent-missing', problem: error.message };
  }
}

export function list({ options, host }: Invocation<{ json?: boolean }>): void {
  const rows = bundledPresets().map(({ preset, origin }) => {
    const { name, title, aliases = [], testedWith } = preset;
    return { name, title, aliases, testedWith, origin, ...agentStatus(preset, host) };
  });
  if (options.json) return printJson(rows);
  const found = ({ installed, version, problem }: AgentStatus): string =>
    installed ? (problem ? 'needs a newer Node' : (version ?? 'yes')) : 'not installed';
  const cells = rows.map((row) => [
    [row.name, ...row.aliases].join(', '),
    row.title,
    found(row),
    row.testedWith,
    row.origin,
  ]);
  print(table([['PRESET', 'AGENT', 'INSTALLED', 'TESTED', 'ORIGIN'], ...cells]));
}

export async function show({
  args: [name = ''],
  options,
  host,
}: Invocation<{ json?: boolean }>): Promise<void> {
  const preset = await findPreset(name, host);
  if (options.json) return printJson(preset);
  const status = agentStatus(preset, host);
  const pairs = (record: object | undefined): string[][] => Object.entries(record ?? {});
  const providers = preset.providers.map((provider) => {
    const { baseUrl = '', keys = [], generalKeys = [] } = PROVIDERS[provider] ?? {};
    return [provider, baseUrl.split('/')[2] ?? '', [...keys, ...generalKeys][0] ?? ''];
  });
  const logins = Object.values(preset.logins ?? {});
  const sections: [string, string[][]][] = [
    ['Providers', providers],
    [
      'Also allowed',
      [preset, ...Object.values(preset.providerSetup ?? {})].flatMap(({ allow }) => pairs(allow)),
    ],
    ['Allowed for a login', logins.flatMap(({ allow, refresh }) => pairs({ ...allow, ...refresh }))],
    ['Excluded', pairs(preset.exclude)],
    ['Variables', pairs(preset.env)],
    ['Copied from your home', pairs(preset.copyIn)],
    ['Read-only in the project', pairs(preset.hostRun)],
    ['Arguments', Object.entries(preset.arguments ?? {}).map(([kind, words]) => [kind, words.join(' ')])],
  ];
  const head = `${preset.title}, tested with ${preset.testedWith}\n${status.problem ?? `Installed: ${status.path} ${status.version ?? ''}`}`;
  print(
    [
      head,
      ...sections
        .filter(([, rows]) => rows.length > 0)
        .map(([title, rows]) => `${title}\n${table(rows, '  ')}`),
    ].join('\n\n'),
  );
}
