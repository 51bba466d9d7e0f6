import { Transform } from 'node:stream';
import { CODINGS } from '../http/codings.js';
import type { Mask } from './mask.js';

/** The streams that mask a body. A compressed one is unpacked and packed again in the same coding. */
export function maskBody(mask: Mask, coding: string): Transform[] {
  const masking = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, mask.push(chunk)),
    flush: (done) => done(null, mask.flush()),
  });
  if (coding === 'identity') return [masking];
  const streams = CODINGS.get(coding);
  if (!streams) throw new Error('the reply has a content coding that cannot be checked for the key');
  return [streams.decompress(), masking, streams.compress()];
}
