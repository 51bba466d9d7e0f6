import { printable } from '#core/internal/text.js';

// Also cuts a long word: Squid would read the rest of an overlong line as a directive.
const LINE = /\S.{0,103}(?=\s|$)|\S{104}/g;

/** Comment lines that no text can break out of. Each item starts a line, and continues indented. */
export const comment = (items: string[], mark = '#'): string =>
  items
    .flatMap((item) =>
      (printable(item).match(LINE) ?? ['']).map((line, index) =>
        `${mark} ${index ? '  ' : ''}${line}`.trim(),
      ),
    )
    .join('\n');
