import { basename } from 'node:path';
import { readTextIfReadable } from '../host/read-file.js';
import { keepSettings } from './git-config.js';

const URL_CREDENTIALS = /\b(https?:\/\/)[^\s/"]*@/gi;
const GIT_CREDENTIAL =
  /^(http\.(extraheader|cookiefile)|credential\.helper)$|(token|password|secret|pass|apikey)$/;
const NPM_CREDENTIAL =
  /^\s*(?:\S*:)?(?:_authToken|_auth|_password|key|npmAuthToken|npmAuthIdent)\s*[=:](?!\s*"?\$\{).*$/gim;

export const mayHoldCredentials = (path: string): boolean =>
  ['.npmrc', '.yarnrc.yml'].includes(basename(path));

/** A git or npm config file with its credentials left out, or undefined if it has none. */
export function withoutCredentials(path: string): string | undefined {
  const text = readTextIfReadable(path, { follow: false });
  if (text === undefined) return undefined;
  const kept = mayHoldCredentials(path)
    ? text.replace(NPM_CREDENTIAL, '')
    : keepSettings(text, ({ key }) => !GIT_CREDENTIAL.test(key));
  const cleaned = kept.replace(URL_CREDENTIALS, '$1');
  return cleaned === text ? undefined : cleaned;
}
