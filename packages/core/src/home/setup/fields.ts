import { childrenOf, type PresetEntry } from '../../preset/entries.js';
import { isTable, type DataTable, type KeyPath } from '../../text/data-values.js';
import { fillTemplate, type TemplateValues } from '../../text/template.js';

/** The values at a dotted field, where `\.` is a dot in a key. Slots are filled after the split, since a path may hold dots. */
export function findAtField(data: unknown, field: string, slots: TemplateValues): PresetEntry[] {
  let found: PresetEntry[] = [{ path: [], key: '', value: data }];
  for (const step of field.split(/(?<!\\)\./)) {
    const wanted = fillTemplate(step.replaceAll('\\.', '.'), slots);
    found = found.flatMap(childrenOf).filter(({ key }) => step === '*' || key === wanted);
  }
  return found;
}

/** Sets a value in place, and makes the tables on the way. */
export function setAtKeys(table: DataTable, [first, ...rest]: KeyPath, value: unknown): void {
  if (first === undefined || first === '__proto__') return;
  if (rest.length === 0) {
    table[first] = value;
    return;
  }
  if (!isTable(table[first])) table[first] = {};
  setAtKeys(table[first] as DataTable, rest, value);
}

/** A text, or the texts in a list. */
export const listTexts = (value: unknown): string[] =>
  [value].flat().filter((each) => typeof each === 'string');

/** The words of a shell command that could be paths. Nothing is expanded or run. */
export const listCommandWords = (command: string): string[] =>
  [...command.matchAll(/(?:"[^"]*"|'[^']*'|[^\s"';&|<>()=`])+/g)].flatMap(([word]) => {
    const bare = word.replace(/["']/g, '');
    // A quoted word may be a path with spaces, or a command for `sh -c`.
    return /\s/.test(bare) ? [bare, ...bare.split(/[\s;&|]+/)] : [bare];
  });
