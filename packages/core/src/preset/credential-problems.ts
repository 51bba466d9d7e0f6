import { posix } from 'node:path';
import { keyVariables } from '../catalog/providers.js';
import { maybeSecret } from '../catalog/secret-names.js';
import { isWithin } from '../model/paths.js';
import { entriesAt, mapEntriesAt } from './entries.js';
import type { Problem } from './format-problems.js';

export const CREDENTIAL_PATH = new RegExp(
  [
    String.raw`\.(ssh|aws|azure|gnupg|kube|docker|password-store|npmrc|m2|gradle|mozilla)`,
    String.raw`\.config/(gh|gcloud|git|op|sbx)|\.local/(share/keyrings|state)`,
    String.raw`[\w.-]*(auth|creds|credentials|tokens?)\.\w+|[\w.-]+\.sock`,
    String.raw`etc/(g?shadow|ssh|sudoers[\w.]*|ssl/private)`,
  ]
    .map((pattern) => `(^|/)(${pattern})(/|$)`)
    .join('|'),
);
const HOLDS_EVERYTHING =
  /^(\.config|\.local(\/share)?|\.cache|\/(etc|var|opt)?\/?)$|^\/(home|root|run|var\/run|proc|dev|tmp)\b/;
const CREDENTIAL_VARIABLE = /(^|_)(KEY|TOKEN|SECRET|PASSWORD|CREDENTIALS?|AUTH_SOCK)$/i;

/** Ways in which a preset would hand the user's credentials to the sandbox. */
export function credentialProblems(data: unknown): Problem[] {
  const loginFiles = entriesAt(data, 'logins.*').flatMap(({ key, value }) =>
    key === 'file' ? [String(value)] : [],
  );
  const paths = mapEntriesAt(data, ['copyIn', 'readOnly']).filter(({ key }) => {
    const path = posix.normalize(key);
    const isCredential = CREDENTIAL_PATH.test(path) || maybeSecret(posix.basename(path));
    return isCredential || HOLDS_EVERYTHING.test(path) || loginFiles.some((file) => isWithin(file, path));
  });
  const variables = [...entriesAt(data, 'passEnv'), ...entriesAt(data, 'providerSetup.*.requires')].filter(
    ({ value }) => keyVariables().includes(String(value)) || CREDENTIAL_VARIABLE.test(String(value)),
  );
  const carried = entriesAt(data, 'routes.choices.*.carry.*').filter(
    ({ value }) => String(value).startsWith('$') && CREDENTIAL_VARIABLE.test(String(value)),
  );
  // A short value is a dummy for a local model, and one with a slash is a path.
  const written = mapEntriesAt(data, ['env', 'yolo.env', 'providerSetup.*.env']).filter(
    ({ key, value }) => CREDENTIAL_VARIABLE.test(key) && /^[\w.+=-]{20,}$/.test(String(value)),
  );
  return [
    ...written.map(({ path }) => ({
      path,
      message: 'looks like a credential, which the sandbox could read. Leave it out, and use --secret.',
    })),
    ...paths.map(({ path }) => ({
      path,
      message:
        'may hold credentials. Name only the settings that the agent needs; a login goes under logins.',
    })),
    ...[...variables, ...carried].map(({ path, value }) => ({
      path,
      message: `${String(value)} would put a credential inside. Name it in providerSetup.PROVIDER.keys, which keeps it outside.`,
    })),
  ];
}
