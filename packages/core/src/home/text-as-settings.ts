import { detectDataFormat, MalformedDataError, parseDataText } from '../text/data-formats.js';
import { isTable, type DataTable } from '../text/data-values.js';

/** The map in a preset's text for a JSON, TOML or YAML file, if it holds one. */
export async function readTextAsSettings(path: string, text: string): Promise<DataTable | undefined> {
  const format = detectDataFormat(path);
  if (!format) return undefined;
  try {
    const data = await parseDataText(text, format);
    return isTable(data) ? data : undefined;
  } catch (error) {
    if (error instanceof MalformedDataError) return undefined;
    throw error;
  }
}
