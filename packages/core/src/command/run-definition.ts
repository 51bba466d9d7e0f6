import { Option, type Command } from 'commander';
import { addSettings } from './options.js';

/** The options that `run`, `shell` and each preset's bin share. */
export function addRunOptions(command: Command): Command {
  const running = (flags: string, help: string): Option => new Option(flags, help).helpGroup('Running:');
  return addSettings(command)
    .addOption(new Option('--no-review', "overrides a config file's review").hideHelp())
    .addOption(new Option('--no-yolo', "overrides a config file's yolo").hideHelp())
    .addOption(running('--dry-run', 'print the plan and start nothing'))
    .addOption(running('--json', 'print the plan, or the exit report, as JSON'))
    .addOption(running('--yes', 'agree to install a missing agent'));
}

export const examples = (lines: [command: string, comment: string][]): string => {
  const width = Math.max(...lines.map(([command]) => command.length));
  return `\nExamples:\n${lines.map(([command, comment]) => `  ${command.padEnd(width)}  # ${comment}`).join('\n')}`;
};
