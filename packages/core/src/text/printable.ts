// Control and direction characters could move the cursor, set the clipboard or disguise a name.
// A lone surrogate stands for a byte of a file name that is not UTF-8.
// oxlint-disable-next-line no-control-regex
const UNPRINTABLE = /[\u0000-\u001f\u007f-\u009f\u200e\u200f\u2028-\u202e\u2066-\u2069\udc80-\udcff]/gu;

function escapedByte(character: string): number | undefined {
  const code = character.charCodeAt(0);
  return code >= 0xdc80 && code <= 0xdcff ? code - 0xdc00 : undefined;
}

/** Text that is safe on a terminal and stays on one line. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => {
    const code = (escapedByte(character) ?? character.charCodeAt(0)).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`;
  });
}

/** A value as it appears in a message. */
export const quoted = (value: string): string =>
  `"${printable(value.length > 300 ? `${value.slice(0, 300)}...` : value)}"`;

const NEEDS_NO_QUOTES = /^[\w@%+=:,./-]+$/;

/** One word of a script, for any POSIX shell. Every character is kept as it is. */
export const quoteForScript = (text: string): string =>
  NEEDS_NO_QUOTES.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;

/** One word of a command that the user may paste. Control characters are spelled as `$'\ooo'`, for bash and zsh. */
export function shellWord(text: string): string {
  if (printable(text) === text) return quoteForScript(text);
  const escape = (character: string): string => {
    if (character === '\n') return '\\n';
    if (character === "'" || character === '\\') return `\\${character}`;
    if (printable(character) === character) return character;
    const escaped = escapedByte(character);
    const bytes = escaped === undefined ? [...Buffer.from(character)] : [escaped];
    return bytes.map((byte) => `\\${byte.toString(8).padStart(3, '0')}`).join('');
  };
  return `$'${[...text].map(escape).join('')}'`;
}

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** The first few of a list, and how many more there are. */
export function abridged(items: string[], most: number): string {
  const rest = items.length - most;
  return items.slice(0, most).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}
