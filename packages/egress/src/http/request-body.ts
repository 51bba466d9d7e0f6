import type { ServerResponse } from 'node:http';
import { Readable, Transform } from 'node:stream';
import type { Flow, Gate } from '../admit/gate.js';
import { omitHeaders, valuesOf, type Header } from './headers.js';
import type { ClientRequest } from './request.js';

export type Body = Buffer | Readable | null;

const USUALLY_WITHOUT_BODY = ['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE'];

/**
 * The headers with the one that says where the body ends. Left to itself, Node sends the body of a GET with neither,
 * and the server would read that as a request which nobody has judged.
 */
export function frameBody(headers: Header[], method: string, body: Body): Header[] {
  const rest = omitHeaders(headers, /^(content-length|transfer-encoding)$/i);
  const [stated] = valuesOf(headers, 'content-length');
  if (!body && stated === undefined && USUALLY_WITHOUT_BODY.includes(method)) return rest;
  const length = body instanceof Readable ? stated : String(body?.length ?? 0);
  return [...rest, length === undefined ? ['transfer-encoding', 'chunked'] : ['content-length', length]];
}

/** A body that cannot be sent is destroyed. That must not close the client before it is told why. */
export function streamBody(request: ClientRequest, { traffic }: Flow): Readable {
  const body = new Transform({
    transform(chunk: Buffer, _encoding, done) {
      traffic.sent += chunk.length;
      done(null, chunk);
    },
  });
  body.on('error', () => {}).once('close', () => request.unpipe(body).resume());
  return request.pipe(body);
}

/** The whole body, counted against the proxy's memory until `response` closes. One that is too large stays a stream. */
export function holdBody(gate: Gate, body: Readable, response: ServerResponse): Promise<Buffer | Readable> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    const finish = () => resolve(Buffer.concat(chunks.splice(0)));
    const keep = (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      gate.bodyMemory.free -= chunk.length;
      if (size <= gate.limits.heldBodyBytes && gate.bodyMemory.free >= 0) return;
      body.off('data', keep).off('end', finish).pause();
      body.unshift(Buffer.concat(chunks.splice(0)));
      resolve(body);
    };
    body.on('data', keep).once('end', finish);
    response.once('close', () => {
      body.off('data', keep);
      gate.bodyMemory.free += size;
      reject(new Error('the client left'));
    });
  });
}
