import type { Command } from 'commander';
import { addSettings, settingsOf } from '#core/internal/command.js';
import { initProject } from '#core/internal/init.js';
import type { Host } from '#core/internal/model.js';
import { findPreset, readCatalog, type Preset } from '#core/internal/preset.js';
import { agentStatus } from './agent-status.js';
import { asAction, type Invocation } from './invocation.js';

export function defineInit(command: Command): void {
  addSettings(command, ['project'])
    .option('--yes', 'save all that it proposes, without asking')
    .action(asAction(init));
}

async function init({
  args: [name],
  options,
  command,
  host,
}: Invocation<{ yes?: boolean }>): Promise<number> {
  const presets = name === undefined ? await listInstalledAgents(host) : [await findPreset(name, host)];
  return initProject(presets, settingsOf(command, host), host, options.yes);
}

async function listInstalledAgents(host: Host): Promise<Preset[]> {
  const { entries } = await readCatalog(host);
  return entries.map(({ preset }) => preset).filter((preset) => agentStatus(preset, host).path);
}
