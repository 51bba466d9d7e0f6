import { parse, stringify, TomlError } from 'smol-toml';
import { MalformedDataError, mapScalars, Verbatim } from './data-values.js';

export function parseToml(text: string, exact: boolean): unknown {
  try {
    // Integers arrive as bigints, which tells 1 from 1.0.
    return mapScalars(parse(text, { integersAsBigInt: true }), (value) => {
      if (typeof value === 'bigint' && Number.isSafeInteger(Number(value))) return Number(value);
      return exact && Number.isInteger(value) ? new Verbatim(String(value)) : value;
    });
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    // The rest of the message is an excerpt of the file.
    const problem = /: ([a-z ,-]*[a-z])/i.exec(error.message)?.[1] ?? 'syntax error';
    throw new MalformedDataError('toml', error.line, problem);
  }
}

export function stringifyToml(data: unknown): string {
  const typed = mapScalars(data, (value) => {
    if (value instanceof Verbatim) return Number(value.source);
    return Number.isSafeInteger(value) ? BigInt(value as number) : value;
  });
  return stringify(typed, { numbersAsFloat: true });
}
