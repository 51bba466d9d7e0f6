/** A rule, target or secret that cannot be used. The message is one line with the value and the fix. */
export class RuleError extends Error {
  override name = 'RuleError';
}

/** Shortens text from outside and escapes all but printable ASCII, for a header, log or terminal. */
export function printable(text: string, maxLength = 200): string {
  const short = text.length > maxLength ? `${text.slice(0, maxLength)}...` : text;
  return short.replace(
    /[^ -~]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Builds the error for `text`, leaving out the password of a pasted URL. */
export function invalid(what: string, text: string, advice: string): RuleError {
  return new RuleError(`Invalid ${what} "${printable(text.replace(/\/\/[^/]*@/, '//'))}": ${advice}.`);
}
