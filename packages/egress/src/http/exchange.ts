import type { IncomingMessage, ServerResponse } from 'node:http';
import { Readable, type Duplex, type Writable } from 'node:stream';
import type { Flow, Gate } from '../admit/gate.js';
import type { Secret } from '../options.js';
import type { Verdict } from '../rules/decision.js';
import { Mask } from '../secrets/mask.js';
import { readCurrentSecrets, renewRejectedSecrets } from '../secrets/renew.js';
import { signHead } from '../secrets/sign.js';
import { listSpellings } from '../secrets/spellings.js';
import type { Meter } from '../usage/meter.js';
import { outgoingHead, type OutgoingHead } from './outgoing.js';
import { onAnswer, readSmallBody, type Answer } from './reply.js';
import { holdBody, streamBody, type Body } from './request-body.js';
import type { ClientRequest, Head } from './request.js';
import { startResponse, switchProtocols } from './response.js';
import type { Upstream } from './upstream.js';

/** An allowed request, and everything needed to carry it out. */
export interface Exchange {
  client: Duplex;
  request: ClientRequest;
  response: ServerResponse;
  head: Head;
  verdict: Verdict;
  upstream: Upstream;
  flow: Flow;
  meter?: Meter;
}

interface Attempt {
  outgoing: OutgoingHead;
  body: Body;
  /** Replies to keep from the client, because a renewed secret may do better. */
  heldStatuses: number[];
}

/** Passes a rejection that was held back on to the client. */
type DeliverRejection = () => void;

/** Sends the request on and streams the reply back. Settles when the client has it all, or has left. */
export async function forward(gate: Gate, exchange: Exchange): Promise<void> {
  const { request, response, head, flow } = exchange;
  const closed = new Promise<void>((resolve) => response.once('close', resolve));
  const stored = gate.interception.secretsFor(head.target, head.secure);
  const isRenewable = stored.some(({ renewal, overHttp }) => renewal && (head.secure || overHttp));
  const isSigned = head.secure && stored.some(({ signer }) => signer);
  const stream = head.hasBody ? streamBody(request, flow) : null;
  const body = stream && (isRenewable || isSigned) ? await holdBody(gate, stream, response) : stream;
  const attempt = async (secrets: Secret[], heldStatuses: number[]) => {
    const outgoing = await signHead(outgoingHead(gate, head, secrets), head, body, secrets);
    return Promise.race([closed, send(gate, exchange, { outgoing, body, heldStatuses })]);
  };

  const secrets = isRenewable ? await readCurrentSecrets(stored) : stored;
  // AWS answers 403 to a signature whose credentials have expired.
  const rejections = isSigned ? [401, 403] : [401];
  const deliverRejection = await attempt(secrets, isRenewable ? rejections : []);
  if (!deliverRejection) return;
  // A server that rejects the credential has not acted on the request, so any method is safe to repeat.
  const renewed = await renewRejectedSecrets(secrets);
  if (renewed && !(body instanceof Readable)) await attempt(renewed, []);
  else deliverRejection();
  await closed;
}

/** Settles only for a failure, or for a rejection that is held back. */
function send(gate: Gate, exchange: Exchange, { outgoing, body, heldStatuses }: Attempt) {
  const { client, request, response, head, verdict, upstream, flow, meter } = exchange;
  // A proxy's error page may quote the request, password included.
  const password = upstream.plainProxy?.authorization?.replace(/^Basic |=+$/g, '');
  const maskFor = (status: number) => {
    const hidden =
      password && status >= 400 ? [...outgoing.hidden, ...listSpellings(password)] : outgoing.hidden;
    return hidden.length > 0 ? new Mask(hidden) : undefined;
  };
  const count = (chunk: Buffer): void => {
    flow.traffic.received += chunk.length;
    meter?.write(chunk);
  };
  const startReply = ({
    statusCode: status = 0,
    statusMessage: phrase = '',
    headersDistinct: headers,
  }: IncomingMessage): Writable => {
    if (status === 401 || status === 403) {
      for (const { renewal } of gate.interception.secretsFor(head.target, head.secure)) {
        renewal?.refused?.(status);
      }
    }
    return startResponse(response, { status, phrase, headers }, maskFor(status));
  };

  return new Promise<DeliverRejection>((resolve, reject) => {
    const sending = upstream.send(outgoing, {
      method: head.target.method,
      body,
      isWebSocket: request.upgrade,
    });
    const fail = (error: unknown): void => {
      sending.destroy();
      reject(error);
    };
    response.once('close', () => {
      if (!response.writableFinished) sending.destroy();
    });
    sending.once('socket', () => {
      if (client.destroyed) fail(new Error('the client left'));
      else if (!flow.logged) {
        gate.recordConnected(flow, { ...verdict, ...outgoing.remarks }, upstream.address);
      }
    });
    const carry = ({ reply, server }: Answer): void => {
      const { statusCode: status = 0, headersDistinct: headers } = reply;
      if (server) {
        if (!request.upgrade) throw new Error('the server switched protocols unasked');
        switchProtocols({ client, server }, headers, maskFor(101), flow.traffic);
        meter?.startWebSocket();
        if (meter) server.on('data', (chunk: Buffer) => meter.write(chunk));
        return;
      }
      if (status === 407 && upstream.plainProxy) throw new Error("the host's proxy answered 407");
      meter?.startReply(status, headers);
      reply.on('data', count).on('error', fail);
      if (!heldStatuses.includes(status)) reply.pipe(startReply(reply));
      else readSmallBody(reply).then((held) => resolve(() => startReply(reply).end(held)), fail);
    };
    onAnswer(sending, carry, fail);
  });
}
