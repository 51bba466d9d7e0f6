import { counted, printable } from '../../text/printable.js';
import type { FileDiff } from './diff.js';
import type { Hunk, DiffLine } from './line-diff.js';

const COLOURS = { bold: 1, red: 31, green: 32, cyan: 36, warning: '1;33' };
const WIDEST_BAR = 30;

export type Paint = (colour: keyof typeof COLOURS, text: string) => string;

export const paintPlain: Paint = (_, text) => text;
export const paintColoured: Paint = (colour, text) => text && `\x1b[${COLOURS[colour]}m${text}\x1b[m`;

/** One file as `git diff` writes it, with nothing in it that a terminal would act on. */
export function formatPatch(diff: FileDiff, paint: Paint): string {
  const { oldMode, newMode, hostRun, conflict, binary, hunks } = diff;
  const path = printable(diff.path);
  const [from, to] = [oldMode ? `a/${path}` : '/dev/null', newMode ? `b/${path}` : '/dev/null'];
  const header = [
    `diff --git a/${path} b/${path}`,
    ...modeLines(diff),
    ...(binary ? [`Binary files ${from} and ${to} differ`] : []),
    ...(hunks.length > 0 ? [`--- ${from}`, `+++ ${to}`] : []),
  ];
  const warnings = [
    ...(hostRun ? [`# host-run ${path}: ${printable(hostRun)}`] : []),
    ...(conflict ? [`# conflict ${path}: you changed it too`] : []),
  ];
  return [
    ...warnings.map((line) => paint('warning', line)),
    ...header.map((line) => paint('bold', line)),
    ...hunks.flatMap((hunk) => [
      paint('cyan', formatRange(hunk)),
      ...hunk.lines.map((line) => formatLine(line, paint)),
    ]),
  ].join('\n');
}

function modeLines({ oldMode, newMode }: FileDiff): string[] {
  if (oldMode === newMode) return [];
  if (!oldMode) return [`new file mode ${newMode}`];
  return newMode ? [`old mode ${oldMode}`, `new mode ${newMode}`] : [`deleted file mode ${oldMode}`];
}

function formatRange({ skipped, lines }: Hunk): string {
  const range = (before: number, other: DiffLine['sign']): string => {
    const count = lines.filter(({ sign }) => sign !== other).length;
    return count === 1 ? `${before + 1}` : `${count === 0 ? before : before + 1},${count}`;
  };
  return `@@ -${range(skipped[0], '+')} +${range(skipped[1], '-')} @@`;
}

function formatLine({ sign, text }: DiffLine, paint: Paint): string {
  const decoded = Buffer.from(text.replace(/\n$/, ''), 'latin1').toString();
  const safe = sign + decoded.split('\t').map(printable).join('\t');
  const line = sign === ' ' ? safe : paint(sign === '+' ? 'green' : 'red', safe);
  return text.endsWith('\n') ? line : `${line}\n\\ No newline at end of file`;
}

/** One line for each file, as `git diff --stat` writes it. */
export function formatStat(diffs: FileDiff[], paint: Paint): string {
  const nameOf = ({ path, type }: FileDiff): string => printable(path) + (type === 'folder' ? '/' : '');
  const width = diffs.reduce((most, diff) => Math.max(most, Math.min(60, nameOf(diff).length)), 0);
  const largest = diffs.reduce((most, { added, removed }) => Math.max(most, added + removed), WIDEST_BAR);
  const bar = (sign: string, count: number): string => sign.repeat(Math.ceil((count * WIDEST_BAR) / largest));
  const rows = diffs.map((diff) => {
    const { change, added, removed, binary, hostRun, conflict } = diff;
    return [
      ` ${change.padEnd(7)} ${nameOf(diff).padEnd(width)} |`,
      String(binary ? 'Bin' : added + removed).padStart(4),
      paint('green', bar('+', added)) + paint('red', bar('-', removed)),
      hostRun && paint('warning', `host-run: ${printable(hostRun)}`),
      conflict && paint('warning', 'conflict'),
    ]
      .filter(Boolean)
      .join(' ');
  });
  const total = (key: 'added' | 'removed'): number => diffs.reduce((sum, diff) => sum + diff[key], 0);
  const lines = `${counted(total('added'), 'insertion')}(+), ${counted(total('removed'), 'deletion')}(-)`;
  return [...rows, ` ${counted(diffs.length, 'file')} changed, ${lines}`].join('\n');
}
