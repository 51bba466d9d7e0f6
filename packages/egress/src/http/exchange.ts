import type { ServerResponse } from 'node:http';
import { Transform, type Duplex, type Readable, type Writable } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Flow, Gate } from '../admit/gate.js';
import type { Verdict } from '../rules/decision.js';
import { listSpellings } from '../secrets/inject.js';
import { Mask } from '../secrets/mask.js';
import { outgoingHead } from './outgoing.js';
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
}

/** Sends the request on and streams the reply back. Settles when the client has it all, or has left. */
export function forward(gate: Gate, { client, request, response, head, verdict, upstream, flow }: Exchange) {
  const outgoing = outgoingHead(gate, head);
  // A proxy's error page may quote the request, password included.
  const password = upstream.plainProxy?.authorization?.replace(/^Basic |=+$/g, '');
  const maskFor = (status: number) => {
    const hidden =
      password && status >= 400 ? [...outgoing.hidden, ...listSpellings(password)] : outgoing.hidden;
    return hidden.length > 0 ? new Mask(hidden) : undefined;
  };
  const options = {
    method: head.target.method,
    body: head.hasBody ? countedBody(request, flow) : null,
    upgrade: request.upgrade ? 'websocket' : null,
  };

  return new Promise<void>((resolve, reject) => {
    let body: Writable | undefined;
    let sending: Dispatcher.DispatchController | undefined;
    response.once('close', () => {
      resolve();
      if (!response.writableFinished) sending?.abort(new Error('the client left'));
    });
    upstream.send(outgoing, options, {
      onRequestStart(controller) {
        sending = controller;
        if (client.destroyed) controller.abort(new Error('the client left'));
        else gate.recordConnected(flow, verdict, upstream.address);
      },
      onRequestUpgrade(_controller, _status, headers, server) {
        sending = undefined;
        switchProtocols({ client, server }, headers, maskFor(101), flow.traffic);
      },
      onResponseStart(controller, status, headers, phrase = '') {
        if (status < 200) return;
        if (status === 407 && upstream.plainProxy) throw new Error("the host's proxy answered 407");
        body = startResponse(response, { status, phrase, headers }, maskFor(status));
        body.on('drain', () => controller.resume());
      },
      onResponseData(controller, chunk) {
        flow.traffic.received += chunk.length;
        if (!body!.write(chunk)) controller.pause();
      },
      onResponseEnd() {
        sending = undefined;
        body!.end();
      },
      onResponseError: (_controller, error) => reject(error),
    });
  });
}

/** undici destroys a body that it cannot send. That must not close the client before it is told why. */
function countedBody(request: ClientRequest, { traffic }: Flow): Readable {
  const body = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      traffic.sent += chunk.length;
      done(null, chunk);
    },
  });
  body.on('error', () => {}).once('close', () => request.unpipe(body).resume());
  return request.pipe(body);
}
