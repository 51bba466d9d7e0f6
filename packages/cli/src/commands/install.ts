import type { Command } from 'commander';
import { installWithProgress, say } from '#core/internal/command.js';
import { isWithin } from '#core/internal/model.js';
import { findPreset } from '#core/internal/preset.js';
import { agentStatus } from './agent-status.js';
import { asAction, type Invocation } from './invocation.js';

export function defineInstall(command: Command): void {
  command
    .option('--agent-version <version>', 'a version, or latest (default: the one that the preset names)')
    .option('--yes', 'accepted for scripts; it asks nothing')
    .action(asAction(install));
}

async function install({
  args: [name = ''],
  options,
  host,
}: Invocation<{ agentVersion?: string }>): Promise<void> {
  const preset = await findPreset(name, host);
  await installWithProgress(preset, host, options.agentVersion);
  const { path, problem } = agentStatus(preset, host);
  if (problem) say(problem);
  else if (path && !isWithin(path, host.folders.data)) {
    say(`${path} is on your PATH, so that one is used first.`);
  }
}
