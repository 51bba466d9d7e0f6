import { addSettings } from '#core/command/options.js';
import { examples } from '#core/command/run-definition.js';
import type { Action, Definer } from './definer.js';

const LESS_THAN_A_RUN = `
These are the options of sbx run, described as they work there. An export enforces less: the agent holds the real
keys, for one. It names each option that it cannot carry out.`;

export function defineExportCommands(definer: Definer): void {
  const parent = definer.program
    .command('export')
    .description('write the policy for Squid, Compose or a Dev Container')
    .addHelpText(
      'after',
      examples([
        ['sbx export squid --allow example.com > squid.conf', 'the network rules alone'],
        ['sbx export compose crush --provider openrouter --out sandbox', 'an agent behind that Squid'],
        ['sbx export devcontainer copilot', 'Copilot in VS Code'],
      ]),
    );
  const add = (format: string, description: string, load: () => Promise<Action>) =>
    definer
      .ifNamed(definer.add(`${format} [preset]`, description, load, parent), addSettings)
      .addHelpText('after', LESS_THAN_A_RUN);
  const containers = () => import('../export/container/commands.js');
  const force = ['--force', 'replace files that exist'] as const;

  add('squid', 'print a squid.conf', async () => (await import('../export/squid/command.js')).exportSquid);
  add('compose', 'write a Compose project', async () => (await containers()).exportCompose)
    .requiredOption('--out <dir>', 'the folder to write')
    .option(...force);
  add(
    'devcontainer',
    "write the project's .devcontainer folder",
    async () => (await containers()).exportDevcontainer,
  ).option(...force);
}
