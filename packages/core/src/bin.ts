import { begin } from './command/early-start.js';

/** What a preset package's bin calls: `sbx run <name>` with this process's arguments. */
export function runPreset(name: string): void {
  begin(true, async (words, backend) =>
    (await import('./command/preset-command.js')).runPresetCommand(name, words, backend),
  );
}
