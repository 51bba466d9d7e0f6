import type { Duplex } from 'node:stream';
import { handshakeTooSlow, headTooLarge } from '../admit/limit-refusals.js';
import { refusal } from '../admit/outcome.js';
import type { Limits } from '../limits.js';

/** A message, and how many bytes it used up. Undefined while more bytes are needed. */
export type Parsed<T> = { value: T; used: number } | undefined;

/**
 * Reads until `parse` has a message, and leaves the stream paused with the unused bytes put back.
 * Undefined if the stream ends before its first byte, or closes. With `mayStaySilent`, the time limit
 * starts only at the first byte.
 */
export function readMessage<T>(
  stream: Duplex,
  parse: (bytes: Buffer) => Parsed<T>,
  limits: Limits,
  { mayStaySilent = false }: { mayStaySilent?: boolean } = {},
): Promise<T | undefined> {
  if (stream.destroyed || stream.readableEnded) return Promise.resolve(undefined);
  const { headBytes, handshakeTime } = limits;
  return new Promise((resolve, reject) => {
    const collect = createChunkCollector();
    let started = false;
    let timer: NodeJS.Timeout | undefined;
    const stop = () => {
      clearTimeout(timer);
      stream.off('data', onData).off('end', onEnd).off('close', onClose).pause();
    };
    const fail = (error: unknown) => {
      stop();
      reject(error);
    };
    const startClock = () => {
      timer ??= setTimeout(() => {
        if (started) fail(handshakeTooSlow(limits));
        else onClose();
      }, handshakeTime);
    };
    const onClose = () => {
      stop();
      resolve(undefined);
    };
    const onEnd = () => (started ? fail(refusal('bad-request', 'it ended early')) : onClose());
    const onData = (chunk: Buffer) => {
      started = true;
      const bytes = collect(chunk);
      try {
        const parsed = parse(bytes.subarray(0, headBytes));
        if (!parsed && bytes.length >= headBytes) throw headTooLarge(limits);
        if (!parsed) return startClock();
        stop();
        if (parsed.used < bytes.length) stream.unshift(bytes.subarray(parsed.used));
        resolve(parsed.value);
      } catch (error) {
        fail(error);
      }
    };
    if (!mayStaySilent) startClock();
    stream.on('data', onData).on('end', onEnd).on('close', onClose).resume();
  });
}

/** Joins chunks in a buffer that doubles, so that a byte at a time costs no more than all at once. */
function createChunkCollector(): (chunk: Buffer) => Buffer {
  let store: Buffer | undefined;
  let length = 0;
  return (chunk) => {
    const needed = length + chunk.length;
    if (store && needed > store.length) store = Buffer.concat([store], needed * 2);
    if (store) chunk.copy(store, length);
    store ??= chunk;
    length = needed;
    return store.subarray(0, length);
  };
}
