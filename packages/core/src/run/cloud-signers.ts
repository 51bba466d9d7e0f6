import type { Signer } from '@sbx/egress';
import { AwsV4Signer } from 'aws4fetch';
import { attempt } from '../text/errors.js';

interface AwsCredentials {
  AccessKeyId: string;
  SecretAccessKey: string;
  SessionToken?: string;
}

/** One line of JSON from what `credential_process` or STS prints. Undefined if the text holds no credentials. */
export function readAwsCredentials(text: string): string | undefined {
  const printed = attempt(
    () => JSON.parse(text) as Partial<AwsCredentials> & { Credentials?: AwsCredentials },
  );
  const { AccessKeyId, SecretAccessKey, SessionToken } = printed?.Credentials ?? printed ?? {};
  if (typeof AccessKeyId !== 'string' || typeof SecretAccessKey !== 'string') return undefined;
  return JSON.stringify({ AccessKeyId, SecretAccessKey, SessionToken: SessionToken || undefined });
}

/** Signature Version 4, for the service and region that the host names. */
export const awsSigner: Signer = {
  async sign(value, { method, url, headers, body }) {
    const { AccessKeyId, SecretAccessKey, SessionToken } = JSON.parse(value) as AwsCredentials;
    const [endpoint, region] = new URL(url).hostname.split('.');
    // AWS wants its own headers signed. Others may be changed on the way.
    const covered = headers.filter(([name]) => /^(content-type$|x-amz-(?!date$))/i.test(name));
    const signed = await new AwsV4Signer({
      method,
      url,
      headers: covered,
      body: (body ?? '') as string,
      accessKeyId: AccessKeyId,
      secretAccessKey: SecretAccessKey,
      sessionToken: SessionToken,
      service: endpoint === 'bedrock-mantle' ? endpoint : 'bedrock',
      region,
    }).sign();
    return [...signed.headers].filter(([name]) => /^(authorization|x-amz-(date|security-token))$/.test(name));
  },
  listParts: (value) => Object.values(JSON.parse(value) as Record<string, string>),
};

/** For an agent that can send only an API key's header, where the cloud wants a token. */
export const bearerSigner: Signer = {
  sign: async (value) => [['authorization', `Bearer ${value}`]],
  listParts: (value) => [value],
};
