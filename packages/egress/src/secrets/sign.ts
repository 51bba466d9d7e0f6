import { Readable } from 'node:stream';
import { refusal } from '../admit/outcome.js';
import { omitHeaders } from '../http/headers.js';
import type { OutgoingHead } from '../http/outgoing.js';
import type { Head } from '../http/request.js';
import type { Secret } from '../options.js';
import { listPastValues } from './renew.js';
import { listSpellings } from './spellings.js';

/** Adds a signature to a head that holds no credential, if the host's secret is one that signs. */
export async function signHead(
  outgoing: OutgoingHead,
  { target, secure }: Head,
  body: Buffer | Readable | null,
  secrets: Secret[],
): Promise<OutgoingHead> {
  const secret = secrets.find(({ signer }) => signer);
  if (!secret?.signer || !secure) return outgoing;
  if (body instanceof Readable) throw refusal('limit', 'a body that is too large to sign', 413);
  const { signer, value } = secret;
  const [[, authority] = []] = outgoing.headers;
  const url = `https://${authority}${outgoing.path}`;
  const signature = await signer.sign(value, { method: target.method, url, headers: outgoing.headers, body });
  const replaced = new RegExp(`^(${signature.map(([name]) => name).join('|')})$`, 'i');
  const parts = [value, ...listPastValues([secret])].flatMap((one) => signer.listParts(one));
  return {
    ...outgoing,
    headers: [...omitHeaders(outgoing.headers, replaced), ...signature],
    hidden: [...new Set([...outgoing.hidden, ...parts.flatMap(listSpellings)])],
  };
}
