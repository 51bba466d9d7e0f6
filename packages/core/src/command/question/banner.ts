import { printable } from '../../text/printable.js';

// The sandbox can lie about the window's width, so a wider one is not believed.
const MAX_COLUMNS = 80;
const LEAST_COLUMNS = 20;
/** Ends a sequence that the sandbox left open and an update that it held back, and saves the cursor. */
const BEGIN = '\x18\x1b\\\x1b[?2026l\x1b7';
/** Undoes what could hide or move the text. Restoring the cursor brings these modes back. */
const PLAIN = '\x1b[?6l\x1b(B\x0f\x1b[0m';
const COLOURS = '\x1b[38;5;16;48;5;220m\x1b[38;2;0;0;0;48;2;255;215;0m';

export interface Banner {
  /** Scrolls the screen if the banner would cover the cursor's line. */
  makeRoom: string;
  draw: string;
  erase: string;
}

/** Lines at the bottom of the screen. Long ones wrap, since the end of a host's name tells whose it is. */
export function formatBanner(lines: string[], columns = MAX_COLUMNS): Banner {
  const width = Math.max(LEAST_COLUMNS, Math.min(columns || MAX_COLUMNS, MAX_COLUMNS)) - 1;
  const rows = lines.flatMap((line) => printable(line).match(new RegExp(`.{1,${width}}`, 'g')) ?? []);
  const paint = (style: string, texts: string[]): string => {
    const fromBottom = (index: number): string => `\x1b[999;1H${'\x1b[A'.repeat(rows.length - 1 - index)}`;
    return `${BEGIN}${PLAIN}${style}${texts.map((text, index) => `${fromBottom(index)}\x1b[2K${text}`).join('')}\x1b8`;
  };
  return {
    makeRoom: `${'\x1bD'.repeat(rows.length)}\x1b[${rows.length}A`,
    draw: paint(COLOURS, rows),
    erase: paint(
      '',
      rows.map(() => ''),
    ),
  };
}
