import { sbxVersion } from '../host/installation.js';
import type { Backends } from '../launch/backends.js';
import { startProgram } from './early-start.js';
import { newCommand } from './options.js';
import { addRunOptions, examples } from './run-definition.js';
import { runCommandLine } from './run.js';

export const startPreset = (preset: string, storeCode: () => void): void =>
  startProgram(true, storeCode, (words, backends) => runPresetCommand(preset, words, backends));

async function runPresetCommand(preset: string, words: string[], backends?: Backends): Promise<number> {
  const usage = process.env.npm_command === 'exec' ? `npx @sbx/${preset}` : `sbx-${preset}`;
  const command = addRunOptions(newCommand(usage), words)
    .usage('[options] [--] [agent arguments]')
    .description('Run the agent in a sandbox where it sees the project and reaches its model provider.')
    .version(sbxVersion(), '--version', "print sbx's version")
    .addHelpText(
      'after',
      examples([
        [`${usage} --yolo`, "don't ask before each step"],
        [`${usage} --with npm --publish 5173`, 'install packages, show a dev server'],
        [`${usage} -- --help`, "the agent's own help"],
      ]),
    );
  return runCommandLine({ command, words, usage: () => usage, preset, mode: 'run', backends });
}
