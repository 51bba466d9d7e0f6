import type { Host, Policy } from '#core/internal/model.js';
import { keyVariables, placeholderFor } from '#core/internal/policy.js';

const SECRET_NAME =
  /key|token|secret|pass(word|wd|phrase)|credential|auth(?!or(?!iz))|cookie|(^|_)(pass|pw|pwd|pat|dsn)(_|$)/i;
const SECRET_SHAPES = [
  /:\/\/[^/\s]*@/,
  /-----BEGIN /,
  /\b(bearer|basic) \S/i,
  /(key|token|secret|password|pwd|sig)["']?\s*[=:]/i,
  // A long run of letters and digits is rarely a word.
  /(?=[a-z+_]*\d)(?=[\d+_]*[a-z])[\w+]{20}/i,
  /[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}/i,
];

/** Whether a value must be left out of an export, by its name, its shape or a key that it contains. */
export function looksSecret(
  name: string,
  value: string,
  host: Host,
  secrets: Policy['secrets'] = [],
): boolean {
  const known = [...keyVariables(), ...secrets.map(({ variable }) => variable)];
  // A placeholder keeps the prefix of a known kind of key, such as ghp_.
  const hasKeyPrefix = !placeholderFor(value, 0).startsWith(placeholderFor('', 0));
  return (
    (SECRET_NAME.test(name) && !/^(\d{0,6}|true|false)$/.test(value)) ||
    hasKeyPrefix ||
    SECRET_SHAPES.some((shape) => shape.test(value)) ||
    known.some((variable) => value.includes(host.environment[variable]?.trim() || '\0'))
  );
}
