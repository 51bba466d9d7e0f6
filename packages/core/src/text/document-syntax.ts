// The package's main file is UMD, whose imports a bundler cannot follow.
import { visit } from 'jsonc-parser/lib/esm/main.js';
import { attempt } from './errors.js';

/** Turns the comments of a JSON text into spaces, so that YAML reads it with each key on its line. */
export function blankJsonComments(text: string): string {
  if (!/^\s*[{/]/.test(text) || !/\/[/*]/.test(text)) return text;
  const pieces: string[] = [];
  let end = 0;
  const onComment = (offset: number, length: number): void => {
    pieces.push(text.slice(end, offset), text.slice(offset, offset + length).replace(/[^\n]/g, ' '));
    end = offset + length;
  };
  // In YAML, // can be part of a value, such as a URL without quotes.
  const onError = (): never => {
    throw new SyntaxError('not JSON');
  };
  const blanked = attempt(() => {
    visit(text, { onComment, onError }, { allowTrailingComma: true, allowEmptyContent: true });
    return pieces.join('') + text.slice(end);
  });
  return blanked ?? text;
}

/**
 * Text pasted from a web page has no-break spaces where YAML needs plain ones. Only those beside its punctuation are
 * replaced: one in quotes or between two words belongs to a value, such as a file's name.
 */
export function replacePastedSpaces(text: string): string {
  return text.replace(/"[^"\n]*"|'[^'\n]*'|[ \u00a0\u202f\u200b]+/g, (found, offset: number) => {
    const before = text.slice(Math.max(0, offset - 2), offset);
    const after = text[offset + found.length] ?? '\n';
    const isSyntax = offset === 0 || /([\n:,[{]|(^|\s)-)$/.test(before);
    if (/^["']/.test(found) || !(isSyntax || '\n#]}'.includes(after))) return found;
    return found.replaceAll('\u200b', '').replace(/[^ ]/g, ' ');
  });
}
