import { locateAgent } from '#core/agent/locate.js';
import { print, printJson, say } from '#core/command/output.js';
import { SbxError } from '#core/errors.js';
import type { Host } from '#core/host/host.js';
import { findPreset, readCatalog } from '#core/preset/catalog.js';
import { presetFileAt } from '#core/preset/places.js';
import type { Preset } from '#core/preset/schema.js';
import { printable } from '#core/text/printable.js';
import { table } from '#core/text/table.js';
import { sectionsOf } from '../authoring/sections.js';
import type { Invocation } from '../define/definer.js';

export interface AgentStatus {
  installed: boolean;
  version?: string;
  path?: string;
  problem?: string;
}

/** Whether a preset's agent is there. It is found by its files and never run. */
export function agentStatus(preset: Preset, host: Host): AgentStatus {
  try {
    const { version, foundAt } = locateAgent(preset, host);
    return { installed: true, version, path: foundAt };
  } catch (error) {
    if (!(error instanceof SbxError)) throw error;
    return { installed: error.code !== 'agent-missing', problem: error.message };
  }
}

export async function list({ options, host }: Invocation<{ json?: boolean }>): Promise<void> {
  const { entries, broken } = await readCatalog(host);
  for (const { problem } of broken) say(`skipped a preset. ${problem}`);
  const rows = entries.map(({ preset, origin }) => {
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

/** A file may be read wherever it lies, since showing it grants nothing. */
async function presetToShow(name: string, host: Host): Promise<Preset> {
  if (!presetFileAt(name, host)) return findPreset(name, host);
  const { preset, problems } = await (await import('#core/preset/review.js')).reviewPreset(name, host);
  if (!preset) throw new SbxError('bad-config', problems.join('\n'));
  return preset;
}

export async function show({
  args: [name = ''],
  options,
  host,
}: Invocation<{ json?: boolean }>): Promise<void> {
  const preset = await presetToShow(name, host);
  if (options.json) return printJson({ ...preset, readFrom: undefined });
  const status = agentStatus(preset, host);
  const head = [
    `${preset.title}, tested with ${preset.testedWith}`,
    status.problem ?? `Installed: ${status.path} ${status.version ?? ''}`,
  ];
  const sections = sectionsOf(preset).map(({ title, rows }) => `${title}\n${table(rows, '  ')}`);
  print([head.map(printable).join('\n'), ...sections].join('\n\n'));
}
