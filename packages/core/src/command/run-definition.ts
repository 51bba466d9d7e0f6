import { Option, type Command } from 'commander';
import { settingKeys } from '../settings/definitions.js';
import { flagOf, type Settings } from '../settings/settings.js';
import { addSettings } from './options.js';

/** With `--dry-run`, these are the ten that lead the help. */
const COMMON: (keyof Settings)[] = [
  'yolo',
  'provider',
  'model',
  'allow',
  'with',
  'publish',
  'ro',
  'git',
  'review',
];
const COMMON_HEADING = 'Common options:';

/**
 * The options that `run`, `shell` and each preset's bin share. Defining them all takes milliseconds, so a command line
 * whose `words` name only settings gets just those.
 */
export function addRunOptions(command: Command, words?: string[]): Command {
  const named = words && findNamedSettings(words);
  if (named) return addSettings(command, named);
  const running = (flags: string, help: string): Option => new Option(flags, help).helpGroup('Running:');
  addSettings(command, COMMON, COMMON_HEADING).addOption(
    new Option('--dry-run', 'print what the sandbox would see and reach, and start nothing').helpGroup(
      COMMON_HEADING,
    ),
  );
  const others = settingKeys().filter((key) => !COMMON.includes(key));
  return addSettings(command, others)
    .addOption(running('--no-review', "override a config file's review").hideHelp())
    .addOption(running('--no-yolo', "override a config file's yolo").hideHelp())
    .addOption(running('--json', 'print a dry run, or the report at exit, as JSON'))
    .addOption(running('--yes', 'agree to install a missing agent'));
}

/** Undefined if a word before `--` looks like any other option. */
function findNamedSettings(words: string[]): (keyof Settings)[] | undefined {
  const own = words.includes('--') ? words.slice(0, words.indexOf('--')) : words;
  const flags = new Set(own.filter((word) => word.startsWith('-')).map((word) => word.split('=')[0]));
  const keys = settingKeys().filter((key) => flags.has(flagOf(key)));
  return keys.length === flags.size ? keys : undefined;
}

export const examples = (lines: [command: string, comment: string][]): string => {
  const width = Math.max(...lines.map(([command]) => command.length));
  return `\nExamples:\n${lines.map(([command, comment]) => `  ${command.padEnd(width)}  # ${comment}`).join('\n')}`;
};
