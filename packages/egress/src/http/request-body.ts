import type { ServerResponse } from 'node:http';
import { Transform, type Readable } from 'node:stream';
import type { Flow, Gate } from '../admit/gate.js';
import type { ClientRequest } from './request.js';

/** undici destroys a body that it cannot send. That must not close the client before it is told why. */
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
