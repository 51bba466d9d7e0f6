// Reads and changes one file in a private home, which the sandbox can write.
import { rmSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { withConfinedEntry, writeConfined } from '../host/confined.js';
import { MEGABYTE } from '../host/files.js';
import { classifyReadError, tryReadFile, type ReadResult } from '../host/read-file.js';
import { detectDataFormat, parseDataText, stringifyData, type DataFormat } from '../text/data-formats.js';
import { isTable, MalformedDataError, type DataTable } from '../text/data-values.js';
import { attempt } from '../text/errors.js';
import { mergeSettings, unmergeSettings } from './json.js';

/** Agents keep their history in JSON. The other two parse far more slowly. */
export const SETTINGS_LIMITS: Record<DataFormat, number> = {
  json: 64 * MEGABYTE,
  toml: 8 * MEGABYTE,
  yaml: 2 * MEGABYTE,
};

export interface SettingsChange {
  /** What sbx merged in last time. It is taken back first. */
  before?: DataTable;
  now?: DataTable;
  /** `now` as the user wrote it, used if the file is to hold nothing else. */
  source?: Buffer;
}

/** A link, a folder or a pipe in the file's place counts as missing: it holds no settings, and is replaced. */
export function readHomeFile(home: string, path: string, limit?: number): ReadResult {
  let result: ReadResult;
  try {
    result = withConfinedEntry(home, path, (held) => tryReadFile(held, { follow: false, limit }));
  } catch (error) {
    result = classifyReadError(error);
  }
  return result.kind === 'not-a-file' ? { kind: 'missing' } : result;
}

export const removeHomeFile = (home: string, path: string): void =>
  attempt(() => withConfinedEntry(home, path, (held) => rmSync(held)));

/**
 * Merges settings into a file, and keeps the agent's own. A file that cannot be read or parsed is left as it
 * is, and the reason is returned.
 */
export async function mergeIntoHomeFile(
  home: string,
  path: string,
  { before, now, source }: SettingsChange,
): Promise<string | undefined> {
  const format = detectDataFormat(path) ?? 'json';
  const found = readHomeFile(home, path, SETTINGS_LIMITS[format]);
  if (found.kind !== 'read' && found.kind !== 'missing') return `it ${found.problem}`;
  try {
    const current =
      found.kind === 'read' ? await parseDataText(found.bytes.toString(), format, { exact: true }) : {};
    if (!isTable(current)) return 'it does not map names to values';
    const next = mergeSettings(unmergeSettings(current, before) ?? {}, now ?? {});
    if (isDeepStrictEqual(next, current) && (found.kind === 'read' || !source)) return undefined;
    writeConfined(
      home,
      path,
      source && isDeepStrictEqual(next, now) ? source : await stringifyData(next, format),
    );
    return undefined;
  } catch (error) {
    if (error instanceof MalformedDataError) return error.message;
    if (error instanceof RangeError) return 'it is nested too deeply';
    // TOML has no way to write a null in a list.
    if (error instanceof TypeError && format === 'toml') return error.message;
    throw error;
  }
}
