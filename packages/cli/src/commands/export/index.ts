import type { Command } from 'commander';
import { addSettings, examples } from '#core/internal/command.js';
import { asAction } from '../invocation.js';
import { exportCompose, exportDevcontainer } from './container/commands.js';
import { exportSquid } from './squid/command.js';

const LESS_THAN_A_RUN = `
These are the options of sbx run, described as they work there. An export enforces less: the agent holds the real
keys, for one. It names each option that it cannot carry out.`;

export function defineExport(command: Command): void {
  const parent = command.addHelpText(
    'after',
    examples([
      ['sbx export squid --allow example.com > squid.conf', 'the network rules alone'],
      ['sbx export compose crush --provider openrouter --out sandbox', 'an agent behind that Squid'],
      ['sbx export devcontainer copilot', 'Copilot in VS Code'],
    ]),
  );
  const addFormat = (format: string, description: string): Command =>
    addSettings(parent.command(`${format} [preset]`).description(description)).addHelpText(
      'after',
      LESS_THAN_A_RUN,
    );
  const force = ['--force', 'replace files that exist'] as const;

  addFormat('squid', 'print a squid.conf').action(asAction(exportSquid));
  addFormat('compose', 'write a Compose project')
    .requiredOption('--out <dir>', 'the folder to write')
    .option(...force)
    .action(asAction(exportCompose));
  addFormat('devcontainer', "write the project's .devcontainer folder")
    .option(...force)
    .action(asAction(exportDevcontainer));
}
