import { openBackends, type Backends } from '../launch/backends.js';
import { main } from './main.js';
import { say } from './output.js';

const STARTS_NOTHING = ['--dry-run', '--help', '-h', '--version'];
/** Early enough in a long run that V8 still has the code of its start. */
const STORE_CODE_AFTER_MS = 10_000;

/** Runs a command line. Where it may start a sandbox, the back end opens first, and gets ready meanwhile. */
export function startProgram(
  mayRun: boolean,
  storeCode: () => void,
  command: (words: string[], backends?: Backends) => Promise<number>,
): void {
  const words = process.argv.slice(2);
  main(() => {
    if (!mayRun || startsNothing()) return command(words);
    const backends = openBackends(say);
    backends.warmUp();
    return runAndStoreCode(storeCode, () => command(words, backends));
  });
}

/** After a run, the compiled code holds every function that the next one needs. After a failed start it does not. */
export async function runAndStoreCode(storeCode: () => void, run: () => Promise<number>): Promise<number> {
  if (startsNothing()) return run();
  setTimeout(storeCode, STORE_CODE_AFTER_MS).unref();
  const status = await run();
  storeCode();
  return status;
}

const startsNothing = (): boolean => process.argv.slice(2).some((word) => STARTS_NOTHING.includes(word));
