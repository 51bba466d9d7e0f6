import { parseRule, RuleError, type Rule } from '#egress/rules/index.js';
import { DAY_MS } from '../model/time.js';
import { SbxError } from '../text/errors.js';
import { quoted } from '../text/printable.js';
import { suggestion } from '../text/suggest.js';

const invalid = (message: string): SbxError => new SbxError('bad-input', message);

export function readRule(text: string): Rule {
  try {
    return parseRule(text);
  } catch (error) {
    throw error instanceof RuleError ? invalid(error.message) : error;
  }
}

/** One host, with a port unless it is 443. */
export function readHostName(text: string): string {
  const rule = readRule(text);
  const isOneHost = rule.host.kind === 'name' || (rule.host.kind === 'address' && !rule.text.includes('/'));
  if (isOneHost && rule.protocol === 'tcp' && !rule.path && !rule.methods && rule.ports !== 'any') {
    return rule.text;
  }
  throw invalid(`${quoted(text)} is not a single host. Write one name, such as api.example.com.`);
}

const LONGEST_GLOB = 1000;

export function readGlob(text: string): string {
  if (text.length <= LONGEST_GLOB) return text;
  throw invalid(
    `${quoted(`${text.slice(0, 20)}...`)} is over the limit of ${LONGEST_GLOB} characters. Split it up.`,
  );
}

export function readPort(text: string): number {
  const port = Number(text);
  if (/^\d{1,5}$/.test(text) && port >= 1 && port <= 65_535) return port;
  throw invalid(`${quoted(text)} is not a port. Write a number from 1 to 65535, such as 5173.`);
}

export function readPublished(text: string): number | string {
  if (text.toLowerCase() === 'auto') return 'auto';
  if (/^\d+$/.test(text)) return readPort(text);
  if (/^\d+:\d+$/.test(text)) return text.split(':').map(readPort).join(':');
  throw invalid(
    `${quoted(text)} is not a port. Write a number such as 5173, HOST:INSIDE such as 3001:3000, or auto.`,
  );
}

export function readChoice(text: string, choices: readonly string[]): string {
  if (choices.includes(text.toLowerCase())) return text.toLowerCase();
  throw invalid(`${quoted(text)} is not known. ${suggestion(text, choices)}`);
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: DAY_MS };
// setTimeout takes at most 2^31 - 1 ms.
const LONGEST = 24 * DAY_MS;

/** Milliseconds from `90` (seconds), `500ms`, `10m` or `1h30m`. */
export function readDuration(text: string): number {
  const spelled = /^[\d.]+$/.test(text) ? `${text}s` : text.toLowerCase().replaceAll(' ', '');
  const parts = [...spelled.matchAll(/(\d+(?:\.\d+)?)(ms|s|m|h|d)/gy)];
  const total = parts.reduce(
    (sum, [, amount, unit]) => sum + Number(amount) * (MILLISECONDS[unit ?? ''] ?? 0),
    0,
  );
  const isWhole = parts.map(([part]) => part).join('') === spelled;
  if (isWhole && total >= 1 && total <= LONGEST) return Math.round(total);
  throw invalid(`${quoted(text)} is not a duration from 1ms to 24d. Write one like 90s, 10m or 1h30m.`);
}

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

/** Catches an API key typed in place of its variable's name, so that no message prints the key. */
function refuseKeyAsName(name: string): void {
  if (name.length < 20 || !/[a-z]/.test(name) || !/\d/.test(name)) return;
  throw invalid(
    `${quoted(`${name.slice(0, 3)}...`)} looks like a key. Give the name of its variable, with no $.`,
  );
}

/** A variable's name, in which `*` stands for any text. */
export function readVariablePattern(text: string): string {
  const [name = ''] = text.split('=');
  refuseKeyAsName(name);
  if (/^[\w*]{1,200}$/.test(text) && /[A-Za-z]/.test(text)) return text;
  const shown = name === text ? text : `${name}=...`;
  throw invalid(`${quoted(shown)} is not a variable's name or pattern. Write one like 'VITE_*'.`);
}

/** Whether an entry of `env` is a pattern. A value may hold a star too. */
export const isVariablePattern = (text: string): boolean => /^[^=]*\*/.test(text);

export function readVariable(text: string): { name: string; value?: string } {
  if (isVariablePattern(text)) return { name: readVariablePattern(text) };
  const [name = '', ...value] = text.split('=');
  if (value.length === 0 || !VARIABLE_NAME.test(name)) refuseKeyAsName(name);
  // The value may be a secret, so messages show the name alone.
  if (!VARIABLE_NAME.test(name)) {
    throw invalid(`${quoted(name)} is not a variable name. Write NAME or NAME=VALUE.`);
  }
  return value.length > 0 ? { name, value: value.join('=') } : { name };
}

export function readSecret(text: string): { name: string; host: string } {
  const [name = '', host, ...rest] = text.split('@');
  refuseKeyAsName(name.split('=')[0] ?? '');
  if (VARIABLE_NAME.test(name) && host && rest.length === 0) return { name, host: readHostName(host) };
  const shown = text.includes('=') ? `${text.split('=')[0]}=...` : text;
  throw invalid(
    `${quoted(shown)} is not NAME@HOST. Name a variable and a host, such as GH_TOKEN@github.com.`,
  );
}

const SMALLEST_MEMORY = 16 * 2 ** 20;

/** Bytes from `512M`, `4G` or `1.5GiB`. The units are binary, as container engines take them. */
export function readSize(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmgt]?)(?:i?b)?$/.exec(text.toLowerCase()) ?? [];
  const bytes = Math.round(Number(amount) * 1024 ** ['', 'k', 'm', 'g', 't'].indexOf(unit));
  if (bytes >= SMALLEST_MEMORY && Number.isSafeInteger(bytes)) return bytes;
  throw invalid(`${quoted(text)} is not a size of 16M or more. Write one like 512M or 4G.`);
}

export function readCpus(text: string): number {
  if (/^\d{1,4}(\.\d{1,2})?$/.test(text) && Number(text) > 0) return Number(text);
  throw invalid(`${quoted(text)} is not a number of CPUs. Write one like 2 or 0.5.`);
}

export function readCount(text: string): number {
  if (/^\d{1,15}$/.test(text) && Number(text) > 0) return Number(text);
  throw invalid(`${quoted(text)} is not a count. Write a whole number above 0, such as 200.`);
}

export function readProcessCount(text: string): number {
  if (/^\d{1,6}$/.test(text) && Number(text) >= 16) return Number(text);
  throw invalid(`${quoted(text)} is not a count from 16 to 999999. Write one like 512.`);
}

/** The name of an image or a runtime. These characters cannot form an option or add a line to a Dockerfile. */
export function readEngineName(text: string): string {
  if (/^\w[\w./:@-]*$/.test(text)) return text;
  throw invalid(`${quoted(text)} is not a name. Use letters, digits and . / : @ - only.`);
}

export function readModelName(text: string): string {
  // It goes into the agent's arguments and settings.
  if (/^[\w~@][\w.:/@+~[\]-]*$/.test(text)) return text;
  throw new SbxError(
    'bad-input',
    `${quoted(text)} is not a model's name. Write one like gpt-5 or vendor/model.`,
  );
}
