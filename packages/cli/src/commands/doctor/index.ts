import type { Command } from 'commander';
import { addSettings, print, printJson, settingsOf } from '#core/internal/command.js';
import type { Check, Host } from '#core/internal/model.js';
import { findPreset, readCatalog, type Preset } from '#core/internal/preset.js';
import { readConfiguration } from '#core/internal/settings.js';
import { describeMissingPrograms } from '#core/internal/software.js';
import { printable } from '#core/internal/text.js';
import { agentStatus, type AgentStatus } from '../agent-status.js';
import { asAction, type Invocation } from '../invocation.js';
import { checkBackend } from './backend.js';

export function defineDoctor(command: Command): void {
  addSettings(command, ['backend', 'image', 'containerRuntime', 'rootfs'])
    .option('--json', 'as JSON')
    .action(asAction(doctor));
}

async function doctor({
  args: [name],
  options,
  command,
  host,
}: Invocation<{ json?: boolean }>): Promise<number> {
  const named = name === undefined ? undefined : await findPreset(name, host);
  const { layers } = await readConfiguration(settingsOf(command, host), host, named);
  const { checks, backend } = await checkBackend(layers, host);
  const absent: string[] = [];
  if (backend?.usesHostAgent ?? true) {
    const presets = named ? [named] : (await readCatalog(host)).entries.map(({ preset }) => preset);
    for (const preset of presets) {
      const found = agentStatus(preset, host);
      // A line for each agent that the user never wanted would push the sandbox's checks off the screen.
      if (!found.installed && !named && !options.json) absent.push(preset.name);
      else checks.push(checkAgent(preset, found, host, named ? 'fail' : 'warn'));
    }
  }
  if (options.json) printJson(checks);
  else print(checks.map(describe).join('\n'));
  if (absent.length > 0) {
    print(`\nNot installed: ${absent.join(', ')}.\nTo get one: ${host.sbx} install NAME`);
  }
  return checks.some(({ status }) => status === 'fail') ? 1 : 0;
}

function checkAgent(
  preset: Preset,
  { problem, version, path }: AgentStatus,
  host: Host,
  severity: Check['status'],
): Check {
  if (problem) return { name: preset.name, status: severity, detail: problem };
  const missing = describeMissingPrograms(preset, host.environment);
  const label = version && version !== preset.testedWith ? 'untested; the preset was tested' : 'tested';
  const found = `${path}${version ? `, ${version}` : ''} (${label} with ${preset.testedWith})`;
  return {
    name: preset.name,
    status: missing.length > 0 ? 'warn' : 'ok',
    detail: [found, ...missing].join('\n'),
  };
}

const describe = ({ name, status, detail }: Check): string =>
  `${(status === 'fail' ? 'FAIL' : status).padEnd(5)}${name.padEnd(16)} ${detail
    .split('\n')
    .map(printable)
    .join(`\n${' '.repeat(22)}`)}`;
