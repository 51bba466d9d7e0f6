import type { Command } from 'commander';
import { addSettings, examples } from '#core/internal/command.js';
import { asAction } from '../invocation.js';
import { exportCompose, exportDevcontainer } from './container/commands.js';
import { exportKubernetes } from './kubernetes/command.js';
import { POD_OPTIONS } from './kubernetes/options.js';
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
      ['sbx export kubernetes --help', 'a batch file as a Job'],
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

  const kubernetes = parent
    .command('kubernetes <file>')
    .description("write a Job that runs a batch file's tasks, and its Dockerfile")
    .requiredOption('--out <dir>', 'the folder to write')
    .requiredOption('--tag <image>', 'the name under which the cluster will pull the image')
    .requiredOption('--key-secret <name>', "the Secret with the model's key, under its variable's name")
    .option(
      '--git-secret <[host=]name>',
      "the Secret with a forge's username and password; one for each forge",
      (item, earlier: string[] = []) => [...earlier, item],
    )
    .option('--jobs <count>', 'how many tasks run at once', '4')
    .option('--retries <count>', 'how often a task is tried again when its pod fails', '2')
    .option(...force);
  addSettings(kubernetes, [...POD_OPTIONS, 'image'])
    .addHelpText(
      'after',
      examples([
        [
          'sbx export kubernetes tasks.yaml --out job --tag registry.example/sbx:1 --key-secret model --git-secret forge',
          'then build the image, and apply job/job.yaml',
        ],
      ]),
    )
    .action(asAction(exportKubernetes));
}
