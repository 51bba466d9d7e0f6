import type { Endpoint, Secret } from '@sbx/egress';
import { GOOGLE_TOKEN_URL } from '../catalog/clouds.js';
import type { SecretGrant } from '../model/policy.js';
import type { Provider } from '../model/provider.js';
import { placeholderFor } from '../policy/secrets.js';
import { SbxError } from '../text/errors.js';
import { shellWord } from '../text/printable.js';
import { awsSigner, bearerSigner, readAwsCredentials } from './cloud-signers.js';
import { readSecretValue, type SecretSources } from './secret-value.js';

const SIGNERS = { 'aws-signature': awsSigner, bearer: bearerSigner, 'google-token': undefined };

/** Reads a cloud's credential, and gives the proxy the means to present it. */
export async function addCloudCredential(
  keys: { secrets: Secret[]; cloudEndpoints?: Endpoint[]; variables: Record<string, string> },
  { grant, sentAs, index }: { grant: SecretGrant; sentAs: NonNullable<Provider['sentAs']>; index: number },
  sources: SecretSources,
): Promise<void> {
  const readOutput = sentAs === 'aws-signature' ? readAwsCredentials : undefined;
  const { value, renewal } = await readSecretValue(grant, sources, readOutput).catch((error: Error) => {
    if (!Array.isArray(grant.command)) throw error;
    throw new SbxError(
      'bad-input',
      `${grant.source} has no credential: ${grant.command.map(shellWord).join(' ')} failed. Install that program and sign in with it, or set the cloud's key in a variable.`,
    );
  });
  const placeholder = placeholderFor(value.slice(0, 40), index);
  keys.variables[grant.name] = placeholder;
  const hosts = grant.hosts.filter((host) => host !== new URL(GOOGLE_TOKEN_URL).host);
  keys.secrets.push(...hosts.map((host) => ({ host, value, placeholder, renewal, signer: SIGNERS[sentAs] })));
  if (sentAs !== 'google-token') return;
  const body = JSON.stringify({ access_token: placeholder, token_type: 'Bearer', expires_in: 3600 });
  (keys.cloudEndpoints ??= []).push({ url: GOOGLE_TOKEN_URL, answer: async () => ({ status: 200, body }) });
}
