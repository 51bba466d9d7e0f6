import {
  commandHost,
  examples,
  newCommand,
  runAndStoreCode,
  runCommandLine,
  startProgram,
} from '#core/internal/command.js';
import { sbxVersion } from '#core/internal/host.js';
import type { Backends } from '#core/internal/launch.js';
import { namesOf, readCatalog } from '#core/internal/preset.js';
import { defineCommands, isCommand } from './commands/index.js';
import { defineRunCommands } from './commands/run.js';

export const start = (storeCode: () => void): void =>
  startProgram(['run', 'shell'].includes(process.argv[2] ?? ''), storeCode, (words, backends) =>
    dispatch(words, storeCode, backends),
  );

/** Runs one command line. Each command's code is loaded only when it is the one to run. */
async function dispatch(words: string[], storeCode: () => void, backends?: Backends): Promise<number> {
  const [name = '', ...rest] = words;
  // The command that a shim calls. It has no options, so it is not in the help.
  if (name === 'as-agent') {
    return (await import('#core/internal/stand-in.js')).runAsAgent(rest[0] ?? '', rest.slice(1));
  }
  if (await isPresetName(name)) {
    return runAndStoreCode(storeCode, () => dispatch(['run', ...words], storeCode, backends));
  }
  const program = newCommand('sbx')
    .description('Run coding agents in a sandbox: they see the project, and reach their model provider.')
    .version(sbxVersion(), '--version')
    .enablePositionalOptions()
    .addHelpText(
      'after',
      examples([
        ['sbx run claude-code --yolo', 'an agent that never asks, kept to the project'],
        ['sbx claude', 'short for sbx run claude'],
        ['sbx run -- bash', 'any command, with no network; needs no account'],
        ['sbx allow docs.python.org', 'let the running agent reach one more host'],
        ['sbx help run', 'all the options'],
      ]),
    );
  const starters = defineRunCommands(program, words);
  const starter = starters.find((command) => command.name() === name);
  if (starter) {
    const mode = name === 'shell' ? 'shell' : 'run';
    return runCommandLine({
      command: starter,
      words: rest,
      usage: (host) => `${host.sbx} ${name}`,
      mode,
      backends,
    });
  }
  await defineCommands(program, words);
  // commander's own help command looks only one level down.
  const asksForHelp = words.length === 0 || (name === 'help' && rest.length > 1);
  await program.parseAsync(asksForHelp ? [...rest, '--help'] : words, { from: 'user' });
  return Number(process.exitCode ?? 0);
}

/** A command's name wins over a preset's. */
async function isPresetName(name: string): Promise<boolean> {
  if (!/^[a-z]/.test(name) || ['run', 'shell', 'help'].includes(name) || isCommand(name)) return false;
  const { entries } = await readCatalog(commandHost());
  return entries.some(({ preset }) => namesOf(preset).includes(name));
}
