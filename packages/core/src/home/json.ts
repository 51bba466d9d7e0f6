// Pure operations on parsed settings, whichever format they came from.
import { isDeepStrictEqual } from 'node:util';
import { isTable, type DataTable } from '../text/data-values.js';

const includesEqual = (list: unknown[], item: unknown): boolean =>
  list.some((other) => isDeepStrictEqual(other, item));

/** `base` with `added` laid over it. Tables merge, and lists gain what they lack. */
export function mergeSettings(base: unknown, added: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(added)) {
    return [...base, ...added.filter((item) => !includesEqual(base, item))];
  }
  if (!isTable(base) || !isTable(added)) return added;
  const merged = Object.entries(added).map(([key, value]) => [key, mergeSettings(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Takes back an earlier merge, wherever the values are still the merged ones. */
export function unmergeSettings(base: unknown, added: unknown): unknown {
  if (isDeepStrictEqual(base, added)) return undefined;
  if (Array.isArray(base) && Array.isArray(added)) return base.filter((item) => !includesEqual(added, item));
  if (!isTable(base) || !isTable(added)) return base;
  const left = Object.entries(base).map(([key, value]) => [key, unmergeSettings(value, added[key])]);
  return Object.fromEntries(left.filter(([, value]) => value !== undefined));
}

/** The part of `base` that merging `added` would have covered. */
export function coveredSettings(base: unknown, added: unknown): unknown {
  if (!isTable(base) || !isTable(added)) return base;
  const shared = Object.keys(added).filter((key) => Object.hasOwn(base, key));
  return Object.fromEntries(shared.map((key) => [key, coveredSettings(base[key], added[key])]));
}

/** A copy with a dotted field set. Undefined removes the field when the copy is written out. */
export function setField(value: unknown, field: string, content: unknown): DataTable {
  const [key = '', ...rest] = field.split('.');
  const table = isTable(value) ? value : {};
  if (content === undefined && table[key] === undefined) return table;
  return { ...table, [key]: rest.length > 0 ? setField(table[key], rest.join('.'), content) : content };
}
