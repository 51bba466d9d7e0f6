import { join } from 'node:path';
import { parse } from 'dotenv';
import { listBaseUrlVariables, providerNames, PROVIDERS } from '../catalog/providers.js';
import { tryReadFile } from '../host/read-file.js';
import { decodeText } from '../host/text-file.js';
import type { HostRunFile } from '../model/host-run.js';
import { VARIABLES_WHY } from './steering-variables.js';

// The parser's cost grows with the square of a run of blanks.
const MAX_BYTES = 32_768;
const MAX_NAMED = 5;

/** These make any program, or one that it starts, load code or send its traffic elsewhere. */
const GENERAL = new RegExp(
  `^(${[
    'PATH|HOME|SHELL|BASH_ENV|ZDOTDIR|EDITOR|VISUAL|PAGER|BROWSER|XDG_(CONFIG|DATA|CACHE)_(HOME|DIRS)',
    'LD_(PRELOAD|AUDIT|LIBRARY_PATH)|DYLD_.+|(NODE|BUN|JAVA_TOOL)_OPTIONS|NODE_PATH|PYTHON(HOME|STARTUP)|(PERL5|RUBY)OPT',
    'GIT_(CONFIG.*|DIR|EXEC_PATH|SSH.*|ASKPASS|EDITOR|PAGER|EXTERNAL_DIFF)|NPM_CONFIG_.+',
    '(HTTPS?|ALL)_PROXY|NODE_EXTRA_CA_CERTS|NODE_TLS_REJECT_UNAUTHORIZED|SSL_CERT_(FILE|DIR)',
  ].join('|')})$`,
);
/** Of the variables with an agent's prefix, those that name a place or a command, unlike a key or a model. */
const NAMES_A_PLACE =
  /_(DIR|HOME|ROOT|PATH|FILE|CONFIG|SETTINGS|COMMAND|CMD|SHELL|SANDBOX|URL|BASE|HOST|ENDPOINT)(_|$)/;

/** Why a variable file needs a look, if it does. The answer has names and no values. */
export function judgeVariableFile(root: string, path: string, files: HostRunFile[]): string | undefined {
  const file = tryReadFile(join(root, path), { limit: MAX_BYTES });
  if (file.kind === 'missing') return undefined;
  if (file.kind !== 'read') return `${VARIABLES_WHY}, and it ${file.problem}`;
  const text = decodeText(file.bytes);
  // Loaders disagree on where a quoted value ends, so each line also counts alone.
  const entries = [text, ...text.split('\n')].flatMap((part) => Object.entries(parse(part)));
  const names = [...new Set(entries.filter(([, value]) => value !== '').map(([name]) => name))];
  const known = [
    ...files.flatMap(({ variables = [] }) => variables),
    ...providerNames().flatMap((name) => listBaseUrlVariables(name, PROVIDERS)),
  ];
  const found = names.filter((name) => steers(name.toUpperCase(), known));
  if (found.length === 0) return undefined;
  const more = found.length > MAX_NAMED ? ' and more' : '';
  return `it sets ${found.slice(0, MAX_NAMED).join(', ')}${more}, which can point an agent or tool at other code or hosts`;
}

const steers = (name: string, known: string[]): boolean =>
  GENERAL.test(name) ||
  known.some((each) =>
    each.endsWith('*') ? name.startsWith(each.slice(0, -1)) && NAMES_A_PLACE.test(name) : name === each,
  );
