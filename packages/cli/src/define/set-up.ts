import { addSettings } from '#core/command/options.js';
import { examples } from '#core/command/run-definition.js';
import type { Definer } from './definer.js';
import { defineExportCommands } from './export.js';

export function defineSetUpCommands(definer: Definer): void {
  const agents = () => import('../commands/agents.js');
  const homes = () => import('../commands/state.js');
  const { program } = definer;
  program.commandsGroup('Set up:');

  addSettings(
    definer.add(
      'doctor [preset]',
      'check that the sandbox works here',
      async () => (await import('../commands/doctor.js')).doctor,
    ),
    ['backend', 'image'],
  ).option('--json', 'as JSON');
  definer
    .add(
      'install <preset>',
      "install an agent in a folder of sbx's own",
      async () => (await agents()).install,
    )
    .option('--agent-version <version>', 'a version, or latest (default: the one tested)')
    .option('--yes', 'accepted for scripts; it asks nothing');
  addSettings(
    definer.add(
      'login <preset>',
      'log an agent in, once for all projects',
      async () => (await agents()).login,
    ),
    ['provider', 'allow', 'allowPrivate', 'publish'],
  ).option('--yes', 'agree to install a missing agent');
  addSettings(
    definer.add(
      'trust',
      "review this project's config, and apply what it loosens",
      async () => (await import('../commands/trust.js')).trustProject,
    ),
    ['project'],
  )
    .option('--yes', 'trust it without asking')
    .option('--revoke', 'end the trust');

  const state = program.command('state').description('list or reset private homes and logins');
  definer
    .add('list', 'list private homes and logins', async () => (await homes()).list, state)
    .option('--json', 'as JSON');
  addSettings(
    definer.add(
      'reset [preset]',
      "delete this project's private homes",
      async () => (await homes()).reset,
      state,
    ),
    ['project'],
  )
    .option('--all', "every project's homes, and the logins")
    .option('--yes', 'delete without asking');

  const proxy = definer.add(
    'proxy',
    'run the network filter alone',
    async () => (await import('../commands/proxy.js')).proxy,
  );
  addSettings(proxy, ['allow', 'deny', 'allowFrom', 'allowPrivate', 'with'])
    .requiredOption('--listen <address>', 'a socket path, or host:port')
    .option('--log <file>', 'write each decision there, as JSON lines')
    .option('--ca-file <file>', 'write the certificate that clients must trust for path rules')
    .addHelpText(
      'after',
      examples([
        ['sbx proxy --listen 127.0.0.1:3128 --allow-from hosts.txt', 'rereads the file when it changes'],
      ]),
    );
  defineExportCommands(definer);
  definer
    .add(
      'completion <shell>',
      'print completion for bash, zsh or fish',
      async () => (await import('../commands/completion.js')).completion,
    )
    .addHelpText(
      'after',
      examples([
        ['source <(sbx completion bash)', 'or zsh'],
        ['sbx completion fish | source', 'fish'],
      ]),
    );
}
