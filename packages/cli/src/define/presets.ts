import { addSettings } from '#core/command/options.js';
import type { Action, Definer } from './definer.js';

export function definePresetCommands(definer: Definer): void {
  const parent = definer.program.command('preset').description('list, inspect, write and test agent presets');
  const add = (usage: string, description: string, load: () => Promise<Action>) =>
    definer.add(usage, description, load, parent);
  const presets = () => import('../commands/presets.js');
  const checks = () => import('../authoring/checks.js');

  add('list', 'list presets, and whether each agent is installed', async () => (await presets()).list).option(
    '--json',
    'as JSON',
  );
  add('show <preset>', 'show what a preset allows and sets', async () => (await presets()).show).option(
    '--json',
    'as JSON',
  );

  const learn = add(
    'learn <command...>',
    'run an unknown agent in the sandbox and print a draft preset',
    async () => (await import('../learn/command.js')).learn,
  )
    .usage('[options] -- <command>')
    .passThroughOptions()
    .option('--output <file>', 'write the draft to a new file, and leave standard output to the agent');
  addSettings(learn, ['provider', 'allow', 'allowPrivate', 'hostPort', 'secret', 'env', 'ro', 'timeout']);

  add(
    'new <name>',
    "make a preset's package in ./<name>",
    async () => (await import('../authoring/scaffold.js')).scaffold,
  ).option('--from <file>', 'start from this draft, as printed by learn');
  add(
    'validate <preset>',
    "check a preset's format and good practice; takes a name or a path",
    async () => (await checks()).validate,
  ).option('--json', 'as JSON');
  add(
    'test <preset>',
    'drive the real agent against a mock provider, offline; takes a name or a path',
    async () => (await checks()).test,
  )
    .option(
      '--provider <name>',
      "a provider to try, or all; default: the preset's first",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .option('--timeout <duration>', 'for each run', '2m')
    .option('--json', 'as JSON');
}
