import type { ServerResponse } from 'node:http';
import { Readable, type Duplex, type Writable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Flow, Gate } from '../admit/gate.js';
import type { Secret } from '../options.js';
import type { Verdict } from '../rules/decision.js';
import { Mask } from '../secrets/mask.js';
import { readCurrentSecrets, renewRejectedSecrets } from '../secrets/renew.js';
import { signHead } from '../secrets/sign.js';
import { listSpellings } from '../secrets/spellings.js';
import type { Meter } from '../usage/meter.js';
import { outgoingHead, type OutgoingHead } from './outgoing.js';
import { holdBody, streamBody } from './request-body.js';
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
  body: Buffer | Readable | null;
  /** Replies to keep from the client, because a renewed secret may do better. */
  heldStatuses: number[];
}

/** Passes a rejection that was held back on to the client. */
type DeliverRejection = () => void;

const MAX_REJECTION_BYTES = 1024 * 1024;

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
  const options = { method: head.target.method, body, upgrade: request.upgrade ? 'websocket' : null };

  return new Promise<DeliverRejection>((resolve, reject) => {
    let reply: Writable | undefined;
    let rejection: { start: () => Writable; chunks: Buffer[]; size: number } | undefined;
    let sending: Dispatcher.DispatchController | undefined;
    response.once('close', () => {
      if (!response.writableFinished) sending?.abort(new Error('the client left'));
    });
    upstream.send(outgoing, options, {
      onRequestStart(controller) {
        sending = controller;
        if (client.destroyed) controller.abort(new Error('the client left'));
        else if (!flow.logged) {
          gate.recordConnected(flow, { ...verdict, ...outgoing.remarks }, upstream.address);
        }
      },
      onRequestUpgrade(_controller, _status, headers, server) {
        sending = undefined;
        switchProtocols({ client, server }, headers, maskFor(101), flow.traffic);
        meter?.startWebSocket();
        if (meter) server.on('data', (chunk: Buffer) => meter.write(chunk));
      },
      onResponseStart(controller, status, headers, phrase = '') {
        if (status < 200) return;
        if (status === 407 && upstream.plainProxy) throw new Error("the host's proxy answered 407");
        meter?.startReply(status, headers);
        const start = () => {
          if (status === 401 || status === 403) {
            for (const { renewal } of gate.interception.secretsFor(head.target, head.secure)) {
              renewal?.refused?.(status);
            }
          }
          return startResponse(response, { status, phrase, headers }, maskFor(status));
        };
        if (heldStatuses.includes(status)) rejection = { start, chunks: [], size: 0 };
        else reply = start().on('drain', () => controller.resume());
      },
      onResponseData(controller, chunk) {
        flow.traffic.received += chunk.length;
        meter?.write(chunk);
        if (rejection) {
          rejection.chunks.push(chunk);
          rejection.size += chunk.length;
          if (rejection.size > MAX_REJECTION_BYTES) {
            controller.abort(new Error('its rejection is over 1 MB'));
          }
        } else if (!reply!.write(chunk)) controller.pause();
      },
      onResponseEnd() {
        sending = undefined;
        const held = rejection;
        if (held) resolve(() => held.start().end(Buffer.concat(held.chunks)));
        else reply!.end();
      },
      onResponseError: (_controller, error) => reject(error),
    });
  });
}
