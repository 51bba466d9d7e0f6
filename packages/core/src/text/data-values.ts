export type DataFormat = 'json' | 'toml' | 'yaml';

export type DataTable = Record<string, unknown>;

/** The message names the line and never quotes it, since it may hold a credential. */
export class MalformedDataError extends Error {
  readonly line: number;

  constructor(format: DataFormat, line: number, problem: string) {
    super(`line ${line} is not valid ${format.toUpperCase()} (${problem})`);
    this.line = line;
  }
}

/** A scalar kept as it was spelled: `1.0` is not `1` in TOML, and YAML's versions disagree on `no` and `0755`. */
export class Verbatim {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** Whether a value maps keys to values. A list, a date and a `Verbatim` do not. */
export function isTable(value: unknown): value is DataTable {
  if (typeof value !== 'object' || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  return prototype === null || prototype === Object.prototype;
}

export function mapScalars(data: unknown, convert: (scalar: unknown) => unknown): unknown {
  if (Array.isArray(data)) return data.map((item) => mapScalars(item, convert));
  if (!isTable(data)) return convert(data);
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, mapScalars(item, convert)]));
}

/** The value at a path of keys, or undefined. */
export function getValueAt(data: unknown, keys: string[]): unknown {
  return keys.reduce(
    (part, key) => (isTable(part) && Object.hasOwn(part, key) ? part[key] : undefined),
    data,
  );
}

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export type KeyPath = (string | number)[];

/** A copy of settings without the field at these keys. */
export function omitField(data: unknown, [first, ...rest]: string[]): unknown {
  if (!isTable(data)) return data;
  const entries = Object.entries(data).flatMap(([key, value]) => {
    if (key !== first) return [[key, value]];
    return rest.length > 0 ? [[key, omitField(value, rest)]] : [];
  });
  return Object.fromEntries(entries);
}

/** A table that holds only this value, at these keys. */
export const nestValue = ([first = '', ...rest]: string[], value: unknown): DataTable => ({
  [first]: rest.length > 0 ? nestValue(rest, value) : value,
});

/** `base` with `added` laid over it. Tables merge, and any other value replaces. */
export function mergeTables(base: DataTable, added: DataTable): DataTable {
  const merged = Object.entries(added).map(([key, value]) => {
    const earlier = getValueAt(base, [key]);
    return [key, isTable(earlier) && isTable(value) ? mergeTables(earlier, value) : value];
  });
  return { ...base, ...Object.fromEntries(merged) };
}
