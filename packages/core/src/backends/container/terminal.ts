import { spawnSync } from 'node:child_process';
import { findSystemProgram } from '../../host/programs.js';

const stty = (argument: string): string =>
  spawnSync(findSystemProgram('stty') ?? '/bin/stty', [argument], {
    stdio: [0, 'pipe', 'ignore'],
    encoding: 'utf8',
    env: {},
  }).stdout?.trim() ?? '';

export function terminalSize(): [rows: number, columns: number] {
  const [rows, columns] = stty('size').split(' ').map(Number);
  return [rows || 0, columns || 0];
}

/** Returns a function that puts the terminal back into the mode that it has now. */
export function keepTerminalMode(): () => void {
  const mode = stty('-g');
  return () => {
    if (mode) stty(mode);
  };
}

/** Passes every byte through, both ways. Node's own raw mode still changes line ends. Returns the way back. */
export function enterRawMode(): () => void {
  const restore = keepTerminalMode();
  for (const setting of ['raw', '-echo', '-iexten']) stty(setting);
  return restore;
}
