// pip reads its files with Python's configparser. The `ini` package has neither its `name: value` nor its
// continuation lines, and would cut a password at a semicolon.
import { readTextIfReadable } from '../host/read-file.js';

/** The value that `pip install` takes from these files, of which the first wins. */
export function findPipSetting(name: string, files: (string | undefined)[]): string | undefined {
  const configs = files.map((file) => parsePipConfig((file && readTextIfReadable(file)) || ''));
  return ['install', 'global']
    .flatMap((section) => configs.map((config) => config.get(`${section}.${name}`)))
    .find(Boolean);
}

/** Values by `section.name`. A line that is indented further than a name continues its value. */
function parsePipConfig(text: string): Map<string, string> {
  const values = new Map<string, string[]>();
  let section = '';
  let last: { lines: string[]; indent: number } | undefined;
  for (const written of text.split(/\r\n?|\n/)) {
    const line = written.trim();
    if (line === '' || /^[#;]/.test(line)) continue;
    const indent = written.search(/\S/);
    const separator = line.search(/[=:]/);
    if (last && indent > last.indent) {
      last.lines.push(line);
    } else if (line.startsWith('[')) {
      section = line.slice(1, line.lastIndexOf(']'));
      last = undefined;
    } else if (separator > 0) {
      const name = line.slice(0, separator).trim().toLowerCase().replaceAll('_', '-').replace(/^--/, '');
      last = { lines: [line.slice(separator + 1)], indent };
      values.set(`${section}.${name}`, last.lines);
    }
  }
  return new Map([...values].map(([key, lines]) => [key, lines.join('\n').trim()]));
}
