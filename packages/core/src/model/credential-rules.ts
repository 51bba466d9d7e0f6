// Tells a credential from other data, by its name and by its shape. It is a best effort.

/** `certain`: any literal value is a credential. `possible`: only one that looks random is. */
export type Suspicion = 'certain' | 'possible' | 'none';

export const REMOVED = 'removed-by-sbx';

const CERTAIN_NAME = new RegExp(
  `(${[
    '(^| )(token|pass|passphrase|pat|auth|authorization|bearer|cookie|credentials?|jwt)',
    'password|passwd|secrets?| pwd',
    '(api|auth|access|refresh) ?tokens?',
    '(api|access|secret|private|auth|license|subscription|master|admin|signing|encryption) ?keys?',
  ].join('|')})$`,
);
const POSSIBLE_NAME = /(^| )(keys?|tokens?|secret|password|auth|credentials?|headers?|sig|signature)( |$)/;
const KEY_VARIABLE = /^[A-Z\d_]+(?<!SORT|PRIMARY|PARTITION|CACHE|PROJECT)_KEY$/;

const TOKEN_SHAPES = new RegExp(
  `(?<![\\w-])(${[
    String.raw`(sk|xai|glpat|pplx|xox[a-z]|xapp)-[\w-]{16,}`,
    String.raw`(gh[pousr]|github_pat|[sr]k_live|[sr]k_test)_\w{16,}`,
    String.raw`(gsk|hf|npm|ntn|lin_api|sbp)_[A-Za-z\d]{30,}`,
    String.raw`AIza[\w-]{20,}|A[KS]IA[A-Z\d]{12,}`,
    String.raw`eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]+`,
  ].join('|')})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^]*?(-----END [A-Z ]{0,20}PRIVATE KEY-----|$)`,
  'g',
);
const URL_PASSWORD = /(:\/\/[^/\s:@]*:)([^/\s"']+)(?=@)/g;
const URL_USER = /(:\/\/)([^/\s:@"']+)(?=@)/g;
const BEARER_TOKEN = /\b(Bearer +)([\w.~+/=-]{8,})/gi;
// NAME=, "Name": or --name and a space
const NAME_IN_TEXT = /(?<![\w-])([\w-]{1,80})(=|["']?: *| +)/g;
const VALUE_IN_TEXT = /^(["']?(?:(?:Bearer|Basic|Token) +)?)((?<=")[^"\n]+|(?<=')[^'\n]+|[^\s"'&;)]+)/i;

const NOT_A_LITERAL = [
  // A variable's name, or a reference to a variable, a file or a command.
  /^(\$[A-Z_][A-Z\d_]*|%\w+%|[A-Z]+\d?(_[A-Z]+\d{0,2})+|(os\.environ\/|env:|op:\/\/)\S+|![\w./~-]+ .*)$/,
  /^(\$\{(\w+:)?[\w.-]+(:?-|:\?[^}]*)?\}|\$?\{\{[^}]*\}\}|\{(env|file):[^}]+\}|\$\(.*|\$\{\{)$/,
  // A path, a colour, a version range, or a wildcard in a permission rule.
  /^((~|\.\.?|\$HOME)\/.*|\/[^.]*\..*|#[\da-f]{3,8}|[~^]?\d+\.\d+\.\d+|:?\*)$/i,
  // A switch, or a permission.
  /^([01]|true|false|yes|no|on|off|enabled|disabled|allow|deny|ask)$/i,
  // The name of a method, or a dummy for a local model.
  /^(|none|auto|required|oauth2?|basic|bearer|api[-_]?key|token|include|keyring|ollama|lm-?studio)$/i,
];

/** `apiKey`, `API_KEY` and `--api-key` all give "api key". */
export const splitName = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[^a-z\d]+/gi, ' ')
    .trim()
    .toLowerCase();

export function judgeName(name: string): Suspicion {
  // A path or a pattern, such as the key of a permission rule, names no value.
  if (/[/*(]/.test(name)) return 'none';
  const words = splitName(name);
  if (/^no |(^| )public /.test(words)) return 'none';
  if (CERTAIN_NAME.test(words) || KEY_VARIABLE.test(name)) return 'certain';
  return POSSIBLE_NAME.test(words) ? 'possible' : 'none';
}

export function isCredential(value: string, suspicion: Suspicion): boolean {
  const bare = value.trim().replace(/^(Bearer|Basic|Token) +/i, '');
  if (suspicion === 'none' || bare === REMOVED) return false;
  if (NOT_A_LITERAL.some((pattern) => pattern.test(bare))) return false;
  return suspicion === 'certain' || (!/\s|:\/\//.test(bare) && looksRandom(bare));
}

/** Replaces each credential within a command, a URL or other text, and keeps the rest. */
export function redactText(text: string): string {
  const redactIf = (test: (value: string) => boolean) => (whole: string, before: string, value: string) =>
    test(value) ? before + REMOVED : whole;
  const isPassword = (value: string): boolean => isCredential(value, 'certain');
  // "Bearer authentication" is prose.
  const isToken = (value: string): boolean => isPassword(value) && !/^[A-Z]?[a-z]{0,15}\.?$/.test(value);
  return redactNamedValues(text.replace(TOKEN_SHAPES, REMOVED))
    .replace(URL_PASSWORD, redactIf(isPassword))
    .replace(URL_USER, redactIf(looksRandom))
    .replace(BEARER_TOKEN, redactIf(isToken));
}

/** For text that is not parsed, such as a comment. It errs towards yes. */
export const mayHoldCredential = (text: string): boolean =>
  /(key|token|secret|pass|password|auth|authorization|cookie)s?["']?\s*[=:,]/i.test(text) ||
  redactText(text) !== text;

export const holdsKnownToken = (text: string): boolean => text.search(TOKEN_SHAPES) >= 0;

function looksRandom(value: string): boolean {
  if (/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(value)) return true;
  return value.split(/[^a-z\d]/i).some((run) => run.length >= 16 && /\d/.test(run) && /\D/.test(run));
}

function redactNamedValues(text: string): string {
  let result = '';
  let copiedTo = 0;
  let judgedTo = 0;
  for (const { 0: whole, 1: name = '', 2: separator = '', index } of text.matchAll(NAME_IN_TEXT)) {
    const suspicion = index < judgedTo ? 'none' : judgeNameInText(name, separator);
    if (suspicion === 'none') continue;
    const after = index + whole.length;
    // The bound keeps the cost linear where a doubtful name's value is searched again.
    const rest = text.slice(after, suspicion === 'certain' ? undefined : after + 512);
    const [, opening = '', value = ''] = VALUE_IN_TEXT.exec(rest) ?? [];
    const start = after + opening.length;
    // What follows a doubtful name may itself be a named value, as in --header "X-Api-Key: ...".
    if (suspicion === 'certain' || !/[=:][^=]/.test(value)) judgedTo = start + value.length;
    if (start + value.length > judgedTo || value.startsWith('-') || !isCredential(value, suspicion)) continue;
    result += text.slice(copiedTo, start) + REMOVED;
    copiedTo = judgedTo;
  }
  return result + text.slice(copiedTo);
}

function judgeNameInText(name: string, separator: string): Suspicion {
  if (separator.startsWith(' ') && !name.startsWith('--')) return 'none';
  const suspicion = judgeName(name);
  // A plain word before a colon is more often prose than a header.
  const isProse = separator.startsWith(':') && !/[-_]|^(authorization|cookie)$/i.test(name);
  return isProse && suspicion === 'certain' ? 'possible' : suspicion;
}
