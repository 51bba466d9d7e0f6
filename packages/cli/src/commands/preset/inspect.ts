import { describeUntestedDownload } from '#core/internal/software.js';
import { print, printJson, say } from '#core/internal/command.js';
import type { Host } from '#core/internal/model.js';
import { findPreset, presetFileAt, readCatalog, type Preset } from '#core/internal/preset.js';
import { printable, SbxError, table } from '#core/internal/text.js';
import { agentStatus, type AgentStatus } from '../agent-status.js';
import type { Invocation } from '../invocation.js';
import { sectionsOf } from './authoring/sections.js';

export async function list({ options, host }: Invocation<{ json?: boolean }>): Promise<void> {
  const { entries, broken } = await readCatalog(host);
  for (const { problem } of broken) say(`skipped a preset. ${problem}`);
  const rows = entries.map(({ preset, origin }) => {
    const { name, title, aliases = [], testedWith } = preset;
    return { name, title, aliases, testedWith, origin, ...agentStatus(preset, host) };
  });
  if (options.json) return printJson(rows);
  const found = ({ installed, version, problem }: AgentStatus): string => {
    if (!installed) return 'not installed';
    if (!problem) return version ?? 'yes';
    return problem.includes('needs Bun') ? 'needs Bun' : 'needs a newer Node';
  };
  const cells = rows.map((row) => [
    [row.name, ...row.aliases].join(', '),
    row.title,
    found(row) + (row.version && row.version !== row.testedWith ? ' (untested)' : ''),
    row.testedWith,
    row.origin,
  ]);
  print(table([['PRESET', 'AGENT', 'INSTALLED', 'TESTED', 'ORIGIN'], ...cells]));
}

/** A file may be read wherever it lies, since showing it grants nothing. */
async function presetToShow(name: string, host: Host): Promise<Preset> {
  if (!presetFileAt(name, host)) return findPreset(name, host);
  const { preset, problems } = await (
    await import('#core/internal/validate-preset.js')
  ).validatePreset(name, host);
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
    ...[describeUntestedDownload(preset) ?? []].flat(),
  ];
  const sections = sectionsOf(preset).map(({ title, rows }) => `${title}\n${table(rows, '  ')}`);
  print([head.map(printable).join('\n'), ...sections].join('\n\n'));
}
