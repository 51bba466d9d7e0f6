import { readSecretValue } from './secret-value.js';
import type { Endpoint, Secret } from '@sbx/egress';
import type { CommandPlace } from '../host/credential-command.js';
import type { RunRequest } from '../policy/request.js';
import { placeholderFor } from '../policy/secrets.js';

export interface Keys {
  /** For the proxy. */
  secrets: Secret[];
  endpoints?: Endpoint[];
  /** Token addresses that the proxy answers for a cloud. */
  cloudEndpoints?: Endpoint[];
  /** For the sandbox: placeholders, but for keys that the user chose to have inside. */
  variables: Record<string, string>;
}

/** Reads the values of a policy's secrets. From here they go to the proxy's memory and nowhere else. */
export async function readKeys(request: RunRequest, notify?: (message: string) => void): Promise<Keys> {
  const keys: Keys = { secrets: [], variables: {} };
  const place: CommandPlace = {
    home: request.host.home,
    environment: request.host.environment,
    writable: [request.project, ...request.policy.writable.map(({ path }) => path)],
  };
  const sources = { place, environment: request.keyEnvironment, notify };
  for (const [index, grant] of request.policy.secrets.entries()) {
    const { sentAs } = request.policy.providers.find(({ name }) => name === grant.provider)?.provider ?? {};
    if (sentAs && !grant.always && !grant.inside) {
      const { addCloudCredential } = await import('./cloud-credentials.js');
      await addCloudCredential(keys, { grant, sentAs, index }, sources);
      continue;
    }
    const { value, renewal } = await readSecretValue(grant, sources);
    const placeholder = grant.inside ? value : placeholderFor(value, index);
    keys.variables[grant.name] = placeholder;
    if (grant.inside) continue;
    const { header, always, overHttp } = grant;
    keys.secrets.push(
      ...grant.hosts.map((host) => ({ host, value, placeholder, header, always, overHttp, renewal })),
    );
  }
  return keys;
}
