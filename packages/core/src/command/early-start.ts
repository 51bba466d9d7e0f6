import { openBackend } from '../run/backends.js';
import type { Backend } from '../run/sandbox.js';
import { say } from './output.js';

const STARTS_NOTHING = ['--dry-run', '--help', '-h', '--version'];

/** Opens the back end before the command line is even parsed, unless the words show that nothing will run. */
export const openEarly = (words: string[]): Backend | undefined =>
  words.some((word) => STARTS_NOTHING.includes(word)) ? undefined : openBackend(say);
