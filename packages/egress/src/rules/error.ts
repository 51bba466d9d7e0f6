import { printable } from './printable.js';

/** A rule, target or secret that cannot be used. The message is one line with the value and the fix. */
export class RuleError extends Error {
  override name = 'RuleError';
}

/** Builds the error for `text`, leaving out the password of a pasted URL. */
export function invalid(what: string, text: string, advice: string): RuleError {
  return new RuleError(`Invalid ${what} "${printable(text.replace(/\/\/[^/]*@/, '//'))}": ${advice}.`);
}
