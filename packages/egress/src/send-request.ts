import type { SmallReply, SmallRequest } from './endpoints.js';
import type { EgressOptions } from './options.js';

/** Sends one HTTPS request of the owner's own, under the same rules, address guard and company proxy as a client's. */
export async function sendRequest(
  url: string,
  request: SmallRequest,
  options: Pick<EgressOptions, 'policy' | 'environment'>,
): Promise<SmallReply> {
  return (await import('./http/own-request.js')).sendOwnRequest(new URL(url), request, options);
}
