/** A fact's spellings, longest first. An empty last one means that it may be left out. */
export type Spellings = string[];

const SEPARATOR = ' | ';

/** Errs on the wide side, by counting two columns for all that is not Latin, Greek or Cyrillic. */
const measure = (text: string): number => text.length + (text.match(/[^ -\u052f]/g)?.length ?? 0);

/** Shortens the facts, last first and a step at a time, until they fit. Those that must stay go on to further lines. */
export function fitLine(facts: Spellings[], width: number): string {
  const chosen = facts.map(([longest = '']) => longest);
  const fits = (): boolean => measure(chosen.filter(Boolean).join(SEPARATOR)) <= width;
  const steps = Math.max(...facts.map(({ length }) => length));
  for (let step = 1; step < steps; step++) {
    for (let index = facts.length - 1; index >= 0 && !fits(); index--) {
      chosen[index] = facts[index]?.[step] ?? chosen[index] ?? '';
    }
  }
  const lines: string[] = [];
  for (const fact of chosen.filter(Boolean)) {
    const longer = `${lines.at(-1)}${SEPARATOR}${fact}`;
    if (lines.length > 0 && measure(longer) <= width) lines[lines.length - 1] = longer;
    else lines.push(fact);
  }
  return lines.join('\n');
}
