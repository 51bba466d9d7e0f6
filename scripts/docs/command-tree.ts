import type { Command } from 'commander';
import { newCommand } from '#core/command/options.js';
import { defineCommands } from '../../packages/cli/src/commands/index.js';
import { defineRunCommands } from '../../packages/cli/src/commands/run.js';

/** The `sbx` command with every subcommand and option, as shell completion sees it. */
export async function buildCommandTree(): Promise<Command> {
  const program = newCommand('sbx').enablePositionalOptions();
  defineRunCommands(program, ['completion']);
  await defineCommands(program, ['completion']);
  return program;
}
