import { isDeepStrictEqual } from 'node:util';
import { attempt } from '../host/files.js';
import { isRecord } from '../settings/check.js';

export type Json = Record<string, unknown>;

const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[^]*?\*\/|,(?=\s*[}\]])/g;

/** Agents' settings files may have comments and trailing commas. Undefined if the text is no object. */
export function parseSettings(text: string): Json | undefined {
  const parse = (json: string): unknown => attempt(() => JSON.parse(json.trim() || '{}'));
  const value = parse(text) ?? attempt(() => parse(text.replace(STRING_OR_COMMENT, '$1')));
  return isRecord(value) ? value : undefined;
}

export const formatSettings = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

const has = (list: unknown[], item: unknown): boolean => list.some((other) => isDeepStrictEqual(other, item));

/** `base` with `added` laid over it. Objects merge, and lists gain what they lack. */
export function merge(base: unknown, added: unknown): unknown {
  if (Array.isArray(base) && Array.isArray(added)) {
    return [...base, ...added.filter((item) => !has(base, item))];
  }
  if (!isRecord(base) || !isRecord(added)) return added;
  const merged = Object.entries(added).map(([key, value]) => [key, merge(base[key], value)]);
  return { ...base, ...Object.fromEntries(merged) };
}

/** Takes back an earlier merge, wherever the values are still the merged ones. */
export function unmerge(base: unknown, added: unknown): unknown {
  if (isDeepStrictEqual(base, added)) return undefined;
  if (Array.isArray(base) && Array.isArray(added)) return base.filter((item) => !has(added, item));
  if (!isRecord(base) || !isRecord(added)) return base;
  const left = Object.entries(base).map(([key, value]) => [key, unmerge(value, added[key])]);
  return Object.fromEntries(left.filter(([, value]) => value !== undefined));
}

export const fieldOf = (value: unknown, field: string): unknown =>
  field
    .split('.')
    .reduce((part, key) => (isRecord(part) && Object.hasOwn(part, key) ? part[key] : undefined), value);

/** A copy with a dotted field set. Undefined removes it when the copy is written out. */
export function withField(value: unknown, field: string, content: unknown): Json {
  const [key = '', ...rest] = field.split('.');
  const object = isRecord(value) ? value : {};
  if (content === undefined && object[key] === undefined) return object;
  return { ...object, [key]: rest.length > 0 ? withField(object[key], rest.join('.'), content) : content };
}
