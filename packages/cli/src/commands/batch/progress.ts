import { isTerminal, print, say } from '#core/internal/command.js';
import type { Host } from '#core/internal/model.js';
import type { Row } from './row.js';
import { formatTable, formatTotals, labelOf } from './table.js';

const REDRAW_MS = 250;
const MAX_RECENT = 100;
// Long lines are cut and not wrapped, so that the table's height is known.
const [NO_WRAP, WRAP] = ['\x1b[?7l', '\x1b[?7h'];

export interface Progress {
  onChange: (row: Row) => void;
  say: (message: string) => void;
  close: () => void;
}

/** A table that is redrawn on a terminal, and elsewhere a line for each change. */
export function showProgress(rows: Row[], host: Host): Progress {
  if (isTerminal(1) && host.environment.TERM !== 'dumb') return showLiveTable(rows);
  return { onChange: ({ task, state }) => say(`${labelOf(task)}: ${state}`), say, close: () => {} };
}

function showLiveTable(rows: Row[]): Progress {
  let height = 0;
  let recent: Row[] = [];
  const erase = (): string => (height > 0 ? `\r\x1b[${height}A\x1b[J` : '');
  const draw = (): void => {
    const room = Math.max((process.stdout.rows || 24) - 3, 1);
    const running = recent.filter(({ state }) => state === 'running');
    const ended = recent.filter(({ state }) => state !== 'running');
    const shown = rows.length <= room ? rows : [...ended, ...running].slice(-room);
    const text = `${formatTable(shown)}\n${formatTotals(rows)}`;
    print(`${erase()}${NO_WRAP}${text}${WRAP}`);
    height = shown.length + 2;
  };
  const clear = (): void => {
    process.stdout.write(erase());
    height = 0;
  };
  const timer = setInterval(draw, REDRAW_MS);
  return {
    onChange(row) {
      const others = recent.filter((each) => each !== row);
      recent = [
        ...others.filter(({ state }, index) => state === 'running' || index >= others.length - MAX_RECENT),
        row,
      ];
    },
    say(message) {
      clear();
      say(message);
    },
    close() {
      clearInterval(timer);
      clear();
    },
  };
}
