// Reads and writes other programs' settings. Each parser is loaded only when a file needs it.
import { MalformedDataError, type DataFormat } from './data-values.js';

export { MalformedDataError, type DataFormat };

export function detectDataFormat(path: string): DataFormat | undefined {
  if (/\.jsonc?$/i.test(path)) return 'json';
  if (/\.toml$/i.test(path)) return 'toml';
  return /\.ya?ml$/i.test(path) ? 'yaml' : undefined;
}

/**
 * Parses JSON (with comments and trailing commas), TOML or YAML. A file with no data gives an empty object.
 * With `exact`, a scalar that would not be written back as it was, such as `1.0`, is a `Verbatim`.
 * @throws MalformedDataError
 */
export async function parseDataText(
  text: string,
  format: DataFormat,
  { exact = false } = {},
): Promise<unknown> {
  const content = text.replace(/^\ufeff/, '');
  try {
    if (format === 'toml') return (await import('./toml.js')).parseToml(content, exact);
    if (format === 'yaml') return (await import('./yaml.js')).parseYaml(content, exact);
    return await parseJson(content);
  } catch (error) {
    if (error instanceof RangeError) throw new MalformedDataError(format, 1, 'nested too deeply');
    throw error;
  }
}

export async function stringifyData(data: unknown, format: DataFormat): Promise<string> {
  if (format === 'toml') return (await import('./toml.js')).stringifyToml(data);
  if (format === 'yaml') return (await import('./yaml.js')).stringifyYaml(data);
  return stringifyJson(data);
}

export const stringifyJson = (data: unknown): string => `${JSON.stringify(data, null, 2)}\n`;

async function parseJson(text: string): Promise<unknown> {
  try {
    return JSON.parse(text);
  } catch {
    return (await import('./jsonc.js')).parseJsonWithComments(text);
  }
}
