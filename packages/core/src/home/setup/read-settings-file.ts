import { tryReadFile } from '../../host/read-file.js';
import type { LeftBehind } from '../../model/agent-setup.js';
import { detectDataFormat, MalformedDataError, parseDataText } from '../../text/data-formats.js';
import { quoted } from '../../text/printable.js';
import { SETTINGS_LIMITS } from '../home-file.js';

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
