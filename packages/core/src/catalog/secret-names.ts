import { filesUnder } from '../host/files.js';
import { peekText } from '../host/read-file.js';

/** What counts as a secret by default, by the label that messages show. */
const SECRET_FILES: Record<string, RegExp> = {
  '.env*': /^\.env([._-].+|~)?$|\.env$|^\.dev\.vars(\..+)?$|^\.envrc\.(local|private)$/,
  'private keys': /^id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)?$|\.(pem|key|ppk|p8|p12|pfx|jks|keystore|kdbx)$/,
  'credential files':
    /^[._]netrc$|^\.(pgpass|pypirc|git-credentials|htpasswd|vault-token|dockercfg|s3cfg|boto)$|^kubeconfig$/,
  'secrets.*': /^\.?(secrets|credentials)((\.[\w-]+)?\.(json|ya?ml|toml|ini|txt|properties|csv))?$/,
  'cloud keys':
    /^(service[-_]?account|client_secret).*\.json$|\.tfstate(\.backup)?$|^(terraform|.*secrets?.*)\.tfvars$/,
};
const SECRET_FOLDER = /^(\.?secrets?|\.?credentials|\.ssh|\.aws|\.azure|\.gnupg|\.kube)$/i;
const ANY_SECRET_FILE = new RegExp(
  Object.values(SECRET_FILES)
    .map(({ source }) => source)
    .join('|'),
);

const TEMPLATE = /(^|[._-])(examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema)([._-]|$)/i;
const SOURCE_CODE = /\.([cm]?[jt]sx?|py|rb|go|rs|java|kt|scala|cs|c|h|cc|cpp|php|swift|exs?|vue|svelte|tf)$/;
const TRUST_STORE = /trust|cacerts/i;

export const maybeSecret = (name: string): boolean => ANY_SECRET_FILE.test(name.toLowerCase());

/** The default pattern that a file falls under, if any. */
export function secretFilePattern(name: string, path: string): string | undefined {
  if (!maybeSecret(name)) return undefined;
  if (/\.(pem|key)$/i.test(name)) return holdsPrivateKey(name, path) ? 'private keys' : undefined;
  if (TEMPLATE.test(name) || SOURCE_CODE.test(name) || name.endsWith('.md')) return undefined;
  if (TRUST_STORE.test(name) && !name.includes('env')) return undefined;
  return Object.entries(SECRET_FILES).find(([, pattern]) => pattern.test(name.toLowerCase()))?.[0];
}

/** Certificates and CA bundles share their endings with keys, and programs need them. */
function holdsPrivateKey(name: string, path: string): boolean {
  const content = peekText(path) ?? 'PRIVATE KEY';
  if (content.includes('PRIVATE KEY')) return true;
  return !/-----BEGIN /.test(content) && !/^(ca|cacert|cert|chain|fullchain)\b|bundle/i.test(name);
}

export const isSecretFolder = (name: string, path: string): boolean =>
  SECRET_FOLDER.test(name) &&
  (name.startsWith('.') || !filesUnder(path).some((file) => SOURCE_CODE.test(file)));
