import type { Command } from 'commander';
import { addSettings } from '#core/command/options.js';
import { examples } from '#core/command/run-definition.js';
import type { Definer } from './definer.js';

export function defineDailyCommands(definer: Definer): void {
  const rules = () => import('../commands/live-rules.js');
  const picksRun = (command: Command): Command =>
    command
      .option('--run <id>', 'which sandbox, when several run in this project')
      .option('--save', 'also store the rule in your config file');
  definer.program.commandsGroup('While it runs:');

  definer
    .add('ps', 'list running sandboxes', async () => (await import('../commands/ps.js')).ps)
    .option('--json', 'as JSON');
  addSettings(
    picksRun(
      definer.add(
        'allow [rules...]',
        "allow more in this project's sandbox",
        async () => (await rules()).allow,
      ),
    ),
    ['with'],
  )
    .option('--private', 'the name may resolve to a private address')
    .addHelpText(
      'after',
      examples([
        ['sbx allow docs.python.org', 'for this run'],
        ["sbx allow --save '*.example.com'", 'for later runs too'],
        ['sbx allow --with npm', 'a package registry'],
      ]),
    );
  picksRun(
    definer.add(
      'deny <rules...>',
      'refuse a host, and close its connections',
      async () => (await rules()).deny,
    ),
  );
  definer
    .add(
      'log [run]',
      'show what a run reached and was refused',
      async () => (await import('../commands/log.js')).log,
    )
    .option('-f, --follow', 'print decisions as they are made')
    .option('--denied', 'only refusals')
    .option('--json', 'as JSON lines');
  definer
    .ifNamed(
      definer.add(
        'why <target> [preset]',
        'name the rule that decides a host, URL or path',
        async () => (await import('../commands/why.js')).why,
      ),
      addSettings,
    )
    .option('--preset <name>', 'answer for a run of this preset')
    .option('--run <id>', 'answer for this running sandbox')
    .option('--json', 'as JSON')
    .addHelpText(
      'after',
      examples([
        ['sbx why example.com', 'for the running sandbox, else for your config'],
        ["sbx why 'POST https://api.openai.com/v1/files' crush", "for a preset's run"],
        ['sbx why .env', 'hidden, read-only or writable?'],
      ]),
    );
}
