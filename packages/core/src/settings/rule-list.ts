import { SbxError } from '../text/errors.js';
import { printable, quoted } from '../text/printable.js';
import { collectSetting, type Layer } from './settings.js';
import { readUserText } from '../host/text-file.js';
import { readRule } from './values.js';

/** Files that people mistake for a list, each with how to make one from it. */
const OTHER_FORMATS: [sign: RegExp, description: string][] = [
  [/^[ \t]*(acl|http_access|http_port)[ \t]/m, 'a squid.conf. Copy the names from its dstdomain lines into'],
  [/^\s*(\{|\[\s*["{\]])/, 'JSON. Copy its host names into'],
  [/^[ \t]*(- |[\w-]+:[ \t]*(\[|$))/m, 'YAML. Copy its host names into'],
  [/^(0\.0\.0\.0|127\.0\.0\.1)[ \t]+[a-z]/im, 'a hosts file. Copy the names to allow into'],
];

/** Each line without its comment, and without the invisible characters that pasting and DOS editors leave. */
const linesOf = (text: string): string[] =>
  text.split('\n').map((line) =>
    line
      // oxlint-disable-next-line no-control-regex
      .replace(/[\u200b\u001a]/g, '')
      .replace(/(^|\s)#.*/s, '')
      .replace(/\s/g, ' ')
      .trim(),
  );

/** The rules of a list: one to a line, with `#` comments. */
export function parseRuleList(text: string, file: string): string[] {
  return linesOf(text).flatMap((rule, index) => {
    try {
      return rule === '' ? [] : [readRule(rule).text];
    } catch (error) {
      if (!(error instanceof SbxError)) throw error;
      const [, format] = OTHER_FORMATS.find(([sign]) => sign.test(text)) ?? [];
      const problem = format ? `this looks like ${format} a file with one rule on each line.` : error.message;
      throw new SbxError('bad-config', `${printable(file)}:${index + 1}: ${problem}`);
    }
  });
}

/** In Squid, `.github.com` covers `github.com` too, so a list from there allows less than its author expects. */
function describeLeadingDots(text: string, file: string): string | undefined {
  const lines = new Set(linesOf(text.toLowerCase()));
  const dotted = [...lines].find((line) => line.startsWith('.') && !lines.has(line.slice(1)));
  if (!dotted) return undefined;
  return (
    `${printable(file)}: a rule such as ${quoted(dotted)} covers subdomains only, unlike in Squid. ` +
    `To allow the bare name too, add the line ${printable(dotted.slice(1))}`
  );
}

/** One layer for each list that the given layers name. */
export function ruleListLayers(layers: Layer[], warn?: (message: string) => void): Layer[] {
  const files = new Set(collectSetting(layers, 'allowFrom').map(({ value }) => value));
  return [...files].map((file) => {
    const text = readUserText(file);
    const allow = parseRuleList(text, file);
    const warning = describeLeadingDots(text, file);
    if (warning) warn?.(warning);
    return { file, settings: { allow } };
  });
}
