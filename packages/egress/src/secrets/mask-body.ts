import { Transform } from 'node:stream';
import zlib from 'node:zlib';
import type { Mask } from './mask.js';

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants;
// Flushing after every write keeps a compressed event stream live.
const ZLIB = { flush: Z_SYNC_FLUSH, level: 1 };
const BROTLI = { flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 1 } };

/** The streams that mask a body. A compressed one is unpacked and packed again in the same coding. */
export function maskBody(mask: Mask, coding: string): Transform[] {
  const masking = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, mask.push(chunk)),
    flush: (done) => done(null, mask.flush()),
  });
  if (coding === 'identity') return [masking];
  if (coding === 'gzip' || coding === 'x-gzip') return [zlib.createGunzip(), masking, zlib.createGzip(ZLIB)];
  if (coding === 'deflate') return [zlib.createInflate(), masking, zlib.createDeflate(ZLIB)];
  if (coding === 'br') return [zlib.createBrotliDecompress(), masking, zlib.createBrotliCompress(BROTLI)];
  throw new Error('the reply has a content coding that cannot be checked for the key');
}

/** An Accept-Encoding that offers only what `maskBody` can read. Servers disagree on what deflate is. */
export function readableCodings(accepted: string): string {
  const offers = accepted.split(',').map((offer) => offer.trim());
  return offers.filter((offer) => /^(gzip|br|identity)\s*(;|$)/i.test(offer)).join(', ') || 'identity';
}
