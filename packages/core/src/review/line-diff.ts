export interface Line {
  sign: ' ' | '-' | '+';
  /** With its line break, if it has one. */
  text: string;
}

export interface Hunk {
  /** Lines before the hunk, in the old and the new text. */
  skipped: [old: number, new: number];
  lines: Line[];
}

const CONTEXT = 3;
// The search takes time and memory by the square of this. Past it, the differing part shows as replaced whole.
const MOST_EDITS = 3000;

const signed = (sign: Line['sign'], texts: string[]): Line[] => texts.map((text) => ({ sign, text }));

/** The hunks of a unified diff. */
export function hunksOf(oldText: string, newText: string): Hunk[] {
  const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const lines = align(split(oldText), split(newText));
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

function align(before: string[], after: string[]): Line[] {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const [removed, added] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];
  const edits = removed.length > 0 && added.length > 0 ? shortestEdit(removed, added) : undefined;
  return [
    ...signed(' ', before.slice(0, head)),
    ...(edits ?? [...signed('-', removed), ...signed('+', added)]),
    ...signed(' ', before.slice(before.length - tail)),
  ];
}

/** For one count of edits: how far into the old text each diagonal reaches, by the count of removals. */
type Frontier = Int32Array;

const comesByAdding = (last: Frontier, removals: number): boolean =>
  (last[removals - 1] ?? -1) < (last[removals] ?? -1);

/** Myers' greedy algorithm. */
function shortestEdit(before: string[], after: string[]): Line[] | undefined {
  const frontiers: Frontier[] = [];
  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    const last = frontiers.at(-1) ?? Int32Array.of(0);
    const next = new Int32Array(edits + 1);
    for (let removals = 0; removals <= edits; removals++) {
      let x = comesByAdding(last, removals) ? (last[removals] ?? 0) : (last[removals - 1] ?? 0) + 1;
      let y = x - (2 * removals - edits);
      while (x < before.length && y < after.length && before[x] === after[y]) [x, y] = [x + 1, y + 1];
      next[removals] = x;
      if (x >= before.length && y >= after.length) return retrace(frontiers, removals, before, after);
    }
    frontiers.push(next);
  }
  return undefined;
}

function retrace(frontiers: Frontier[], removals: number, before: string[], after: string[]): Line[] {
  const lines: Line[] = [];
  let [x, y] = [before.length, after.length];
  const keepDownTo = (start: number): void => {
    for (; x > start; y--) lines.push({ sign: ' ', text: before[--x] ?? '' });
  };
  for (const last of frontiers.reverse()) {
    const isAdded = comesByAdding(last, removals);
    keepDownTo(isAdded ? (last[removals] ?? 0) : (last[--removals] ?? 0) + 1);
    lines.push(isAdded ? { sign: '+', text: after[--y] ?? '' } : { sign: '-', text: before[--x] ?? '' });
  }
  keepDownTo(0);
  return lines.reverse();
}
