import { diffArrays } from 'diff';

export interface DiffLine {
  sign: ' ' | '-' | '+';
  /** With its line break, if it has one. */
  text: string;
}

export interface Hunk {
  /** Lines before the hunk, in the old and the new text. */
  skipped: [old: number, new: number];
  lines: DiffLine[];
}

const CONTEXT = 3;
// The search takes time by the square of this. Past it, the differing part shows as replaced whole.
const MAX_EDITS = 3000;

const signLines = (sign: DiffLine['sign'], texts: string[]): DiffLine[] =>
  texts.map((text) => ({ sign, text }));

/** The hunks of a unified diff. */
export function computeHunks(oldText: string, newText: string): Hunk[] {
  const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = alignLines(split(oldText), split(newText));
  const hunks: Hunk[] = [];
  let [oldCount, newCount, isOpen] = [0, 0, false];
  for (const [index, line] of lines.entries()) {
    const near = lines.slice(Math.max(0, index - CONTEXT), index + CONTEXT + 1);
    const isShown = near.some(({ sign }) => sign !== ' ');
    if (isShown && !isOpen) hunks.push({ skipped: [oldCount, newCount], lines: [] });
    if (isShown) hunks.at(-1)?.lines.push(line);
    isOpen = isShown;
    if (line.sign !== '+') oldCount++;
    if (line.sign !== '-') newCount++;
  }
  return hunks;
}

function alignLines(before: string[], after: string[]): DiffLine[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const edits = removed.length > 0 && added.length > 0 ? findEdits(removed, added) : undefined;
  return [
    ...signLines(' ', before.slice(0, head)),
    ...(edits ?? [...signLines('-', removed), ...signLines('+', added)]),
    ...signLines(' ', before.slice(before.length - tail)),
  ];
}

function findEdits(before: string[], after: string[]): DiffLine[] | undefined {
  return diffArrays(before, after, { maxEditLength: MAX_EDITS })?.flatMap(({ added, removed, value }) => {
    if (added) return signLines('+', value);
    return signLines(removed ? '-' : ' ', value);
  });
}
