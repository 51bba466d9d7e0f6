import { createHash, randomBytes } from 'node:crypto';
import { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';

const MEGABYTE = 1024 * 1024;

/** A stream of distinct megabytes. `sum` is ready once it has been read. */
export function bulk(megabytes: number) {
  const noise = randomBytes(MEGABYTE + megabytes);
  const hash = createHash('sha1');
  function* chunks() {
    for (let index = 0; index < megabytes; index++) {
      const chunk = noise.subarray(index, index + MEGABYTE);
      hash.update(chunk);
      yield chunk;
    }
  }
  return { stream: Readable.from(chunks()), sum: () => hash.copy().digest('hex') };
}

/** Hashes a stream, stalling now and then so that its writer meets back-pressure. */
export async function slowSum(stream: Readable): Promise<string> {
  const hash = createHash('sha1');
  let count = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false })) {
    hash.update(chunk);
    if (count++ % 100 === 0) await sleep(10);
  }
  return hash.digest('hex');
}
