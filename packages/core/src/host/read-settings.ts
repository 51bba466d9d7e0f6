import { SbxError } from '../text/errors.js';
import { MalformedDataError, parseDataText, type DataFormat } from '../text/data-formats.js';
import { quoted } from '../text/printable.js';
import { readTextIfExists } from './read-file.js';

/** Another program's settings. Undefined means missing: any other failure names the file, and the line. */
export async function readSettingsIfExists(path: string, format: DataFormat): Promise<unknown> {
  const text = readTextIfExists(path);
  try {
    return text === undefined ? undefined : await parseDataText(text, format);
  } catch (error) {
    if (!(error instanceof MalformedDataError)) throw error;
    throw new SbxError('bad-config', `${quoted(path)}: ${error.message}. Fix that line.`);
  }
}
