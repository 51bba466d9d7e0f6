import type { ServerResponse } from 'node:http';
import { Refusal, refusal } from '../admit/outcome.js';
import type { Endpoint } from '../endpoints.js';
import type { Services } from '../services.js';
import type { ClientRequest, Head } from './request.js';

const MAX_BODY_BYTES = 64 * 1024;

/** Lets an endpoint answer in the server's place. Nothing of the request is sent on. */
export async function answerLocally(
  { gate }: Services,
  endpoint: Endpoint,
  { request, response, head }: { request: ClientRequest; response: ServerResponse; head: Head },
): Promise<void> {
  const verdict = gate.policy.decide(head.target);
  const { protocol, host, port } = head.target;
  const isHostOpen = gate.policy.decide({ protocol, host, port }).action === 'allow';
  if (!isHostOpen || verdict.reason === 'denied') throw new Refusal(verdict);
  if (request.upgrade) throw refusal('bad-request', 'this path takes no upgrade');
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw refusal('bad-request', 'a body of over 64 kB');
    chunks.push(chunk);
  }
  const { status, body } = await endpoint.answer({
    method: head.target.method,
    headers: request.headers,
    body: Buffer.concat(chunks).toString(),
  });
  gate.record(head.target, { action: 'allow', reason: 'allowed', detail: `sbx answered ${status} itself` });
  const closed = new Promise((resolve) => response.once('close', resolve));
  response.writeHead(status, {
    'Content-Type': 'application/json',
    'Content-Length': Buffer.byteLength(body),
  });
  response.end(body);
  if (!response.closed) await closed;
}
