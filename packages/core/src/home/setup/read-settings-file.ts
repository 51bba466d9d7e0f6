import { join } from 'node:path';
import { digest } from '../../host/digest.js';
import { MEGABYTE, stat } from '../../host/files.js';
import { tryReadFile } from '../../host/read-file.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import type { Host } from '../../model/host.js';
import { loadState, saveState } from '../../state/stored.js';
import { detectDataFormat, MalformedDataError, parseDataText } from '../../text/data-formats.js';
import type { DataTable } from '../../text/data-values.js';
import { attempt } from '../../text/errors.js';
import { quoted } from '../../text/printable.js';
import type { TemplateValues } from '../../text/template.js';
import { SETTINGS_LIMITS } from '../home-file.js';
import { findAtField, setAtKeys } from './fields.js';

interface FieldSource {
  path: string;
  file: string;
  fields: string[];
  slots: TemplateValues;
}

/**
 * The data of a file, with at least these fields. Some agents keep years of history beside their settings, so the
 * fields of a large JSON file are stored until it changes. Fields with a credential are never stored.
 */
export async function readSettingsFields(
  { path, file, fields, slots }: FieldSource,
  host: Host,
  leftBehind: LeftBehind[],
): Promise<unknown> {
  const stats = stat(file);
  if (!stats || stats.size < MEGABYTE || detectDataFormat(path) !== 'json') {
    return readSettings(path, file, leftBehind);
  }
  const stamp = `${stats.ino}:${stats.size}:${stats.ctimeMs}`;
  const record = join(
    host.folders.state,
    'setup-fields',
    `${digest(JSON.stringify([file, fields, slots]))}.json`,
  );
  const stored = attempt(() => loadState<{ stamp: string; data: DataTable }>(record));
  if (stored?.stamp === stamp) return stored.data;

  const whole = await readSettings(path, file, leftBehind);
  if (whole === undefined) return undefined;
  const data: DataTable = {};
  for (const field of fields) {
    for (const found of findAtField(whole, field, slots)) setAtKeys(data, found.path, found.value);
  }
  const { removeCredentials } = await import('../../model/remove-credentials.js');
  if (removeCredentials(data).removed.length === 0) attempt(() => saveState(record, { stamp, data }));
  return data;
}

/** Parses `file`, in the format that its `path` in the home has. A fault is added to `leftBehind`. */
export async function readSettings(path: string, file: string, leftBehind: LeftBehind[]): Promise<unknown> {
  const format = detectDataFormat(path) ?? 'json';
  const result = tryReadFile(file, { limit: SETTINGS_LIMITS[format] });
  const skip = (why: string): undefined => {
    leftBehind.push({ kind: 'path', what: quoted(file), why });
  };
  if (result.kind === 'missing') return undefined;
  if (result.kind !== 'read') return skip(`it ${result.problem}`);
  try {
    return await parseDataText(result.bytes.toString(), format);
  } catch (error) {
    if (!(error instanceof MalformedDataError)) throw error;
    return skip(error.message);
  }
}
