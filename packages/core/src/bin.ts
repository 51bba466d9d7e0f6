import { loadStartChunk } from './command/code-cache.js';
import { restoreArguments } from './host/arguments.js';

/** What a preset package's bin calls: `sbx run <name>` with this process's arguments. */
export function runPreset(name: string): void {
  restoreArguments();
  const storeCode = loadStartChunk();
  void import('./command/preset-command.js').then(({ startPreset }) => startPreset(name, storeCode));
}
