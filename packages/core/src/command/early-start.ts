import { openBackend } from '../run/backends.js';
import type { Backend } from '../run/sandbox.js';
import { main } from './main.js';
import { say } from './output.js';

const STARTS_NOTHING = ['--dry-run', '--help', '-h', '--version'];

/** Runs a command line. Where it may start a sandbox, the back end opens first, and gets ready meanwhile. */
export function begin(
  mayRun: boolean,
  storeCode: () => void,
  command: (words: string[], backend?: Backend) => Promise<number>,
): void {
  const words = process.argv.slice(2);
  main(() => {
    const backend =
      mayRun && !words.some((word) => STARTS_NOTHING.includes(word)) ? openBackend(say) : undefined;
    // After a run, the cache holds every function that the next one needs.
    return command(words, backend).finally(backend && storeCode);
  });
}
