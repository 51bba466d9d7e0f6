import type { Transform } from 'node:stream';
import zlib from 'node:zlib';
import { omitHeaders, type Header } from './headers.js';

interface Coding {
  decompress(): Transform;
  compress(): Transform;
}

const { Z_SYNC_FLUSH, BROTLI_OPERATION_FLUSH, BROTLI_PARAM_QUALITY } = zlib.constants;
// Flushing after every write keeps a compressed event stream live.
const ZLIB = { flush: Z_SYNC_FLUSH, level: 1 };
const BROTLI = { flush: BROTLI_OPERATION_FLUSH, params: { [BROTLI_PARAM_QUALITY]: 1 } };

const gzip: Coding = { decompress: () => zlib.createGunzip(), compress: () => zlib.createGzip(ZLIB) };

/** The compressed content codings that the proxy can read, by their names in lower case. */
export const CODINGS = new Map<string, Coding>([
  ['gzip', gzip],
  ['x-gzip', gzip],
  ['deflate', { decompress: () => zlib.createInflate(), compress: () => zlib.createDeflate(ZLIB) }],
  [
    'br',
    { decompress: () => zlib.createBrotliDecompress(), compress: () => zlib.createBrotliCompress(BROTLI) },
  ],
]);

/** Changes a request so that its reply can be masked or counted, which rules out WebSocket compression too. */
export function askForReadableReply(headers: Header[]): Header[] {
  return omitHeaders(headers, /^sec-websocket-extensions$/i).map(([name, value]) => [
    name,
    /^accept-encoding$/i.test(name) ? keepReadableOffers(value) : value,
  ]);
}

/** Deflate is left out, because servers disagree on what it is. */
function keepReadableOffers(accepted: string): string {
  const offers = accepted.split(',').map((offer) => offer.trim());
  return offers.filter((offer) => /^(gzip|br|identity)\s*(;|$)/i.test(offer)).join(', ') || 'identity';
}
