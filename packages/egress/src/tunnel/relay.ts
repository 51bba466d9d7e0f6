import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { isPlainSocket, readIntoOwnBuffer } from './onread.js';

const BULK_BYTES = 1024 * 1024;
// Node reads at most this much at a time, so a chunk this long means that more was waiting.
const FULL_CHUNK = 64 * 1024;

interface CopyOptions {
  count?: (bytes: number) => void;
  /** How many more copies may take large buffers. Sharing this count bounds their memory. */
  bulk?: { free: number };
}

/** Carries bytes both ways, with back-pressure. Each direction ends on its own; a failure ends both. */
export function relay(a: Duplex, b: Duplex): void {
  closeTogether(a, b);
  copyStream(a, b);
  copyStream(b, a);
}

/** Makes sure that neither stream outlives the other. */
export function closeTogether(a: Duplex, b: Duplex): void {
  closeAfter(a, b);
  closeAfter(b, a);
}

/** One direction of a relay. */
export function copyStream(
  from: Duplex,
  to: Duplex,
  { count = () => {}, bulk = { free: 1 } }: CopyOptions = {},
): void {
  if (from.readableEnded) {
    to.end();
    return;
  }
  let moved = 0;
  let mayReuse = isPlainSocket(from) && isPlainSocket(to);
  from.on('data', (chunk: Buffer) => {
    count(chunk.length);
    moved += chunk.length;
    if (!to.write(chunk)) from.pause();
    // Only a bulk transfer gets a buffer of its own, once no earlier bytes wait in the stream.
    const isBulk = moved >= BULK_BYTES && chunk.length >= FULL_CHUNK;
    if (isBulk && mayReuse && bulk.free > 0 && from.readableLength === 0) {
      mayReuse = false;
      bulk.free--;
      from.once('close', () => bulk.free++);
      copyThroughOwnBuffer(from, to, count);
    }
  });
  from.once('end', () => to.end());
  to.on('drain', () => from.resume());
  from.resume();
}

/** Closes a stream so that its peer sees a failure, where the stream can say so, and not a clean end. */
export function abort(stream: Duplex): void {
  if (stream.destroyed) return;
  // libuv refuses to reset a socket that is shutting down, and Node then leaks it.
  const resettable = isPlainSocket(stream) && (stream as Socket).remotePort && !stream.writableEnded;
  if (resettable) (stream as Socket).resetAndDestroy();
  else stream.destroy();
}

function closeAfter(leader: Duplex, follower: Duplex): void {
  leader.allowHalfOpen = true;
  leader.on('error', () => {});
  const onClose = () => {
    if (!leader.readableEnded) abort(follower);
    else if (follower.writableFinished) follower.destroy();
    else follower.once('finish', () => follower.destroy()).end();
  };
  if (leader.destroyed) onClose();
  else leader.once('close', onClose);
}

function copyThroughOwnBuffer(from: Duplex, to: Duplex, count: (bytes: number) => void): void {
  const spare: Buffer[] = [];
  let buffer: Buffer = Buffer.allocUnsafeSlow(BULK_BYTES);
  const onRead = (length: number) => {
    count(length);
    let lent: Buffer | undefined = undefined;
    to.write(buffer.subarray(0, length), () => {
      if (!lent) return;
      spare.push(lent);
      from.resume();
    });
    if (to.writableLength === 0) return true;
    // The write is still pending, so the buffer must not be reused until it completes.
    lent = buffer;
    buffer = spare.pop() ?? Buffer.allocUnsafeSlow(BULK_BYTES);
    return false;
  };
  readIntoOwnBuffer(from, () => buffer, onRead);
}
