import { openBackends, type Backends } from '../launch/backends.js';
import { main } from './main.js';
import { say } from './output.js';

const STARTS_NOTHING = ['--dry-run', '--help', '-h', '--version'];

/** Runs a command line. Where it may start a sandbox, the back end opens first, and gets ready meanwhile. */
export function startProgram(
  mayRun: boolean,
  storeCode: () => void,
  command: (words: string[], backends?: Backends) => Promise<number>,
): void {
  const words = process.argv.slice(2);
  main(() => {
    if (!mayRun || words.some((word) => STARTS_NOTHING.includes(word))) return command(words);
    const backends = openBackends(say);
    backends.warmUp();
    // After a run, the cache holds every function that the next one needs.
    return command(words, backends).finally(storeCode);
  });
}
