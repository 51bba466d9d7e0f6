import type { Command } from 'commander';
import { addSettings } from '#core/internal/command.js';
import { asAction, type Work } from '../invocation.js';
import { list, show } from './inspect.js';

/** The authors' tools bring the test lab with them, so each is loaded only when it runs. */
const asLazyAction = <Options extends object>(load: () => Promise<Work<Options>>) =>
  asAction<Options>(async (invocation) => (await load())(invocation));

export function definePreset(parent: Command): void {
  const add = (usage: string, description: string): Command => parent.command(usage).description(description);
  const loadChecks = () => import('./authoring/checks.js');

  add('list', 'list presets, and whether each agent is installed')
    .option('--json', 'as JSON')
    .action(asAction(list));
  add('show <preset>', 'show what a preset allows and sets')
    .option('--json', 'as JSON')
    .action(asAction(show));

  const learn = add(
    'learn <command...>',
    'run an unknown agent against a mock provider and print a draft preset',
  )
    .usage('[options] -- <command>')
    .passThroughOptions()
    .option('--output <file>', 'write the draft to a new file, and leave standard output to the agent')
    .action(asLazyAction(async () => (await import('./learn/command.js')).learn));
  addSettings(learn, ['provider', 'allow', 'allowPrivate', 'hostPort', 'secret', 'env', 'ro', 'timeout']);

  add('new <name>', "make a preset's package in ./<name>")
    .option('--from <file>', 'start from this draft, as printed by learn')
    .action(asLazyAction(async () => (await import('./authoring/scaffold.js')).scaffold));
  add('validate <preset>', "check a preset's format and good practice; takes a name or a path")
    .option('--json', 'as JSON')
    .action(asLazyAction(async () => (await loadChecks()).validate));
  add('test <preset>', 'drive the real agent against a mock provider, offline; takes a name or a path')
    .option(
      '--provider <name>',
      "a provider to try, or all; default: the preset's first",
      (name, earlier: string[] = []) => [...earlier, name],
    )
    .option('--timeout <duration>', 'for each start of the agent', '2m')
    .option('--json', 'as JSON')
    .action(asLazyAction(async () => (await loadChecks()).test));
}
