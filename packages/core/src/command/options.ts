import { Command, Option } from 'commander';
import type { Host } from '../model/host.js';
import { checkSettings } from '../settings/check.js';
import { DEFINITIONS, settingKeys } from '../settings/definitions.js';
import { flagOf, type Settings } from '../settings/settings.js';
import { print, say, writeToTerminal } from './output.js';

/** A command that reports in sbx's voice, and leaves the exit to `main`. */
export const newCommand = (name: string): Command =>
  new Command(name).exitOverride().configureOutput({
    writeOut: print,
    writeErr: writeToTerminal,
    outputError: (text) =>
      say(
        text
          .replace(/^error: /, '')
          .trim()
          .replace(/\n\((.*)\)$/, '. $1'),
      ),
    getOutHelpWidth: () => 110,
    getOutHasColors: () => false,
  });

/** `heading` puts them all under one heading in the help, in place of each one's own. */
export function addSettings(
  command: Command,
  keys: (keyof Settings)[] = settingKeys(),
  heading?: string,
): Command {
  for (const key of keys) {
    const { value, help, list, group } = DEFINITIONS[key];
    const option = new Option(value ? `${flagOf(key)} <${value}>` : flagOf(key), help).helpGroup(
      heading ?? `${group}:`,
    );
    // To commander a leading "no-" negates. Here it is part of the name.
    option.negate = false;
    command.addOption(list ? option.argParser((item, earlier: string[] = []) => [...earlier, item]) : option);
  }
  return command;
}

/** The settings among a command's parsed options. */
export function settingsOf(command: Command, host: Host): Settings {
  const given = Object.entries(command.opts()).filter(([key]) => key in DEFINITIONS);
  const locate = ([key]: (string | number)[]): string => flagOf(String(key));
  return checkSettings(Object.fromEntries(given), { base: host.cwd, home: host.home, locate });
}
