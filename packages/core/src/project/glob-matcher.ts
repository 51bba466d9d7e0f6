import picomatch from 'picomatch';
import { RE2JS } from 're2js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';

const OPTIONS = { dot: true, nonegate: true };

/** picomatch's checks against empty names, `.` and `..`. No path of a walk has those, and RE2 has no lookahead. */
const NEEDLESS_LOOKAHEADS = [
  String.raw`(?!(?:^|\/)\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{1,2}(?:\/|$))`,
  String.raw`(?!\.{0,1}(?:\/|$))`,
  '(?=.)',
];

/** picomatch escapes characters outside ASCII, which RE2 does not allow. */
const unescapeUnicode = (source: string): string =>
  source.replace(/\\(.)/gs, (escape, character: string) => (character > '\x7f' ? character : escape));

/**
 * Returns a test for relative paths whose time is linear in the path's length. picomatch translates the glob, and RE2
 * runs the result: JavaScript's own engine backtracks, and takes minutes over `*a*a*a*a*a*a*a*a*b`.
 */
export function compileMatcher(pattern: string, { ignoreCase = false } = {}): (path: string) => boolean {
  try {
    // picomatch mends an unclosed parenthesis by escaping the wrong one.
    const isUnclosed = pattern.split('(').length > pattern.split(')').length;
    const { source } = picomatch.makeRe(
      isUnclosed ? pattern.replace(/(?<!\\)[()]/g, '\\$&') : pattern,
      OPTIONS,
    );
    const plain = NEEDLESS_LOOKAHEADS.reduce((text, lookahead) => text.replaceAll(lookahead, ''), source);
    const expression = RE2JS.compile(
      unescapeUnicode(plain),
      RE2JS.DOTALL | (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0),
    );
    return (path) => path === pattern || expression.test(path);
  } catch {
    throw new SbxError(
      'bad-input',
      `${quoted(pattern)} is not a supported pattern. Use *, **, ?, [a-z] and {a,b}. In place of !(...), add --reveal.`,
    );
  }
}
