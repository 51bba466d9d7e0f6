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
