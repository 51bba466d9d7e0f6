import type { Command } from 'commander';
import { addRunOptions, examples } from '#core/internal/command.js';

/** These two divide their own command lines, so commander is given only sbx's options. */
export function defineRunCommands(program: Command, [name, ...words]: string[]): Command[] {
  program.commandsGroup('Start a sandbox:');
  const run = program
    .command('run')
    .summary('run an agent, or any command after --')
    .description(
      "Run an agent in a sandbox. From -- or the first bare word after the preset, all is the agent's.",
    )
    .usage('<preset> [options] [--] [agent arguments]\n       sbx run [options] -- <command>')
    .addHelpText(
      'after',
      examples([
        ['sbx run crush --yolo', 'with the provider whose key is set'],
        ['sbx run claude-code -- -p "fix the tests"', "the agent's own options go after --"],
        ['sbx run pi --provider ollama', 'a local model'],
        ['sbx run pi --with npm --publish 5173', 'install packages, show a dev server'],
        ['sbx run --allow example.com -- curl -I https://example.com', 'any command'],
      ]),
    );
  const shell = program
    .command('shell')
    .description('open a shell that sees what the agent would')
    .usage('[preset] [options] [-- shell arguments]')
    .addHelpText('after', examples([["sbx shell crush -- -c 'ls -a ~'", "look at Crush's private home"]]));
  // The long list of options costs time, so it is added only where this command line can use it.
  for (const command of [run, shell]) {
    if (name === command.name()) addRunOptions(command, words);
    else if (name === 'help' || name === 'completion') addRunOptions(command);
  }
  return [run, shell];
}
