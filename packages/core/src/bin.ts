import { openEarly } from './command/early-start.js';
import { main } from './command/main.js';

/** What a preset package's bin calls: `sbx run <name>` with this process's arguments. */
export function runPreset(name: string): void {
  const words = process.argv.slice(2);
  main(async () => {
    const backend = openEarly(words);
    return (await import('./command/preset-command.js')).runPresetCommand(name, words, backend);
  });
}
