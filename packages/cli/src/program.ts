import { begin } from '#core/command/early-start.js';
import { newCommand } from '#core/command/options.js';
import { examples } from '#core/command/run-definition.js';
import { sbxVersion } from '#core/host/installation.js';
import type { Backend } from '#core/run/sandbox.js';
import { defineDailyCommands } from './define/daily.js';
import { definePresetCommands } from './define/presets.js';
import { defineReviewCommands } from './define/review.js';
import { defineRunCommands } from './define/run.js';
import { defineSetUpCommands } from './define/set-up.js';
import { Definer } from './define/definer.js';

export const start = (storeCode: () => void): void =>
  begin(['run', 'shell'].includes(process.argv[2] ?? ''), storeCode, dispatch);

/** Runs one command line. Each command's code is loaded only when it is the one to run. */
async function dispatch(words: string[], backend?: Backend): Promise<number> {
  const program = newCommand('sbx')
    .description('Run coding agents in a sandbox: they see the project, and reach their model provider.')
    .version(sbxVersion(), '--version')
    .enablePositionalOptions()
    .addHelpText(
      'after',
      examples([
        ['sbx run claude-code --yolo', 'an agent that never asks, kept to the project'],
        ['sbx run -- bash', 'any command, with no network; needs no account'],
        ['sbx allow docs.python.org', 'let the running agent reach one more host'],
        ['sbx help run', 'all the options'],
      ]),
    );
  const definer = new Definer(program, words);
  const starters = defineRunCommands(definer);
  const [name = '', ...rest] = words;
  const starter = starters.find((command) => command.name() === name);
  if (starter) {
    const { runLine } = await import('#core/command/run.js');
    const mode = name === 'shell' ? 'shell' : 'run';
    return runLine({ command: starter, words: rest, usage: (host) => `${host.sbx} ${name}`, mode, backend });
  }
  for (const define of [
    defineDailyCommands,
    defineReviewCommands,
    defineSetUpCommands,
    definePresetCommands,
  ]) {
    define(definer);
  }
  // commander's own help command looks only one level down.
  const asksForHelp = words.length === 0 || (name === 'help' && rest.length > 1);
  await program.parseAsync(asksForHelp ? [...rest, '--help'] : words, { from: 'user' });
  return definer.status;
}
