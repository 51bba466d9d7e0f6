import { PassThrough } from 'node:stream';
import { Gate } from '../admit/gate.js';
import { outcomeOf, toDecision } from '../admit/outcome.js';
import { Router } from '../dial/router.js';
import type { SmallReply, SmallRequest } from '../endpoints.js';
import type { EgressOptions } from '../options.js';
import { explain } from '../rules/explain.js';
import { listHeaders } from './headers.js';
import { onAnswer, readSmallBody, type Answer } from './reply.js';
import { Upstream } from './upstream.js';

const TIME_LIMIT = 30_000;

export async function sendOwnRequest(
  url: URL,
  request: SmallRequest,
  options: Pick<EgressOptions, 'policy' | 'environment'>,
): Promise<SmallReply> {
  const gate = new Gate(options, {});
  const router = new Router(gate);
  const port = Number(url.port || 443);
  const target = {
    protocol: 'tcp',
    host: url.hostname,
    port,
    method: request.method,
    path: url.pathname,
  } as const;
  // Stands for the client connection, whose end cancels a dial.
  const owner = new PassThrough();
  let upstream: Upstream | undefined;
  try {
    upstream = new Upstream(router, await router.find(target, false), true, owner);
    return await readReply(upstream, url, request);
  } catch (error) {
    const { target: name, why } = explain(toDecision(target, outcomeOf(error, 'upstream-failed')));
    throw new Error(`could not reach ${name}. ${why}`, { cause: error });
  } finally {
    upstream?.close();
    owner.destroy();
    await gate.close();
  }
}

function readReply(
  upstream: Upstream,
  url: URL,
  { method, headers: given, body }: SmallRequest,
): Promise<SmallReply> {
  const headers = listHeaders({ ...given, host: url.host });
  return new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error(`no reply in ${TIME_LIMIT / 1000} seconds`)), TIME_LIMIT).unref();
    const sending = upstream.send(
      { path: url.pathname + url.search, headers },
      { method, body: body ? Buffer.from(body) : null },
    );
    const read = ({ reply, server }: Answer): void => {
      if (server) throw new Error('the server switched protocols unasked');
      readSmallBody(reply).then(
        (bytes) => resolve({ status: reply.statusCode!, body: bytes.toString() }),
        reject,
      );
    };
    onAnswer(sending, read, reject);
  });
}
