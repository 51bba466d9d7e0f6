import { openBackend } from '../run/backends.js';
import type { Backend } from '../run/sandbox.js';
import { loadStartChunk } from './code-cache.js';
import { main } from './main.js';
import { say } from './output.js';

const STARTS_NOTHING = ['--dry-run', '--help', '-h', '--version'];

/**
 * The beginning of every sbx process. Where the words may start a sandbox, the back end opens first of all, so
 * that it gets ready while the rest of sbx loads. `command` must import its code itself.
 */
export function begin(
  mayRun: boolean,
  command: (words: string[], backend?: Backend) => Promise<number>,
): void {
  const words = process.argv.slice(2);
  main(async () => {
    const backend =
      mayRun && !words.some((word) => STARTS_NOTHING.includes(word)) ? openBackend(say) : undefined;
    const storeCode = loadStartChunk();
    // After a run, the cache holds every function that the next one needs.
    return command(words, backend).finally(backend && storeCode);
  });
}
