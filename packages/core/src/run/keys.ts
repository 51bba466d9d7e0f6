import type { Endpoint, Renewal, Secret } from '@sbx/egress';
import { findWritablePath, runCredentialCommand, type CommandPlace } from '../host/credential-command.js';
import type { SecretGrant } from '../model/policy.js';
import { renewCredential } from '../model/renewing-credential.js';
import type { RunRequest } from '../policy/request.js';
import { placeholderFor } from '../policy/secrets.js';
import { SbxError } from '../text/errors.js';
import { printable } from '../text/printable.js';

export interface Keys {
  /** For the proxy. */
  secrets: Secret[];
  endpoints?: Endpoint[];
  /** For the sandbox: placeholders, but for keys that the user chose to have inside. */
  variables: Record<string, string>;
}

type Notify = (message: string) => void;

/** Reads the values of a policy's secrets. From here they go to the proxy's memory and nowhere else. */
export async function readKeys(request: RunRequest, notify?: Notify): Promise<Keys> {
  const keys: Keys = { secrets: [], variables: {} };
  const place: CommandPlace = {
    home: request.host.home,
    environment: request.host.environment,
    writable: [request.project, ...request.policy.writable.map(({ path }) => path)],
  };
  for (const [index, grant] of request.policy.secrets.entries()) {
    const value = grant.command
      ? await readFromCommand(grant, place, 'at-start')
      : checkValue(grant, request.keyEnvironment[grant.variable]);
    const placeholder = grant.inside ? value : placeholderFor(value, index);
    keys.variables[grant.name] = placeholder;
    if (grant.inside) continue;
    const renewal = createRenewal(grant, value, place, notify);
    const { header, always, overHttp } = grant;
    keys.secrets.push(
      ...grant.hosts.map((host) => ({ host, value, placeholder, header, always, overHttp, renewal })),
    );
  }
  return keys;
}

function createRenewal(
  grant: SecretGrant,
  first: string,
  place: CommandPlace,
  notify?: Notify,
): Renewal | undefined {
  const { command, lifetimeMs } = grant;
  if (!command || lifetimeMs === undefined) return undefined;
  const writable = findWritablePath(command, place);
  if (writable) {
    notify?.(
      `${grant.variable} will not be renewed: its command names ${printable(writable)}, which the sandbox can change. Move that out of the project.`,
    );
    return undefined;
  }
  const withLifetime = (value: string) => ({ value, renewAt: Date.now() + lifetimeMs });
  return renewCredential(
    withLifetime(first),
    async () => withLifetime(await readFromCommand(grant, place, 'during-run')),
    (error) => notify?.(`could not renew a credential. ${error.message}`),
  );
}

async function readFromCommand(
  grant: SecretGrant,
  place: CommandPlace,
  when: 'at-start' | 'during-run',
): Promise<string> {
  const output = await runCredentialCommand(grant.command!, place, when).catch((error: Error) =>
    refuse(grant, `is missing: its command ${error.message}. Run the command by itself to see why.`),
  );
  // Password managers print the secret first, and notes after it.
  return checkValue(grant, output.split('\n')[0]);
}

function checkValue(grant: SecretGrant, text: string | undefined): string {
  const value = text?.trim();
  if (!value) {
    refuse(grant, grant.command ? 'is empty: its command printed nothing.' : 'is not set. Export it first.');
  }
  if (!/^[\x20-\x7e]+$/.test(value)) {
    refuse(grant, 'holds characters that no HTTP header can carry. Copy it again.');
  }
  return value;
}

function refuse({ source, variable }: SecretGrant, problem: string): never {
  throw new SbxError('bad-input', `${printable(source)}: ${variable} ${problem}`);
}
