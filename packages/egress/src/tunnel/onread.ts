import type { Duplex } from 'node:stream';

interface SocketInternals {
  encrypted?: boolean;
  _handle?: { useUserBuffer?: (buffer: Buffer) => void };
  [slot: symbol]: unknown;
}

/** A TCP or Unix socket. Unlike other streams, it keeps no reference to a chunk once that is written. */
export function isPlainSocket(stream: Duplex): boolean {
  const { encrypted, _handle } = stream as unknown as SocketInternals;
  return !encrypted && typeof _handle?.useUserBuffer === 'function';
}

/**
 * Turns on `net.Socket`'s `onread` option, which saves an allocation for each read. Node offers it only
 * to a socket's constructor, and accepted sockets are constructed by Node, so this fills the same slots.
 * On a Node without those slots it does nothing, and 'data' events go on.
 */
export function readIntoOwnBuffer(
  stream: Duplex,
  nextBuffer: () => Buffer,
  onRead: (length: number) => boolean,
) {
  const socket = stream as unknown as SocketInternals;
  const slots = Object.getOwnPropertySymbols(socket);
  const [buffer, generator, callback] = ['kBuffer', 'kBufferGen', 'kBufferCb'].map((name) =>
    slots.find((slot) => slot.description === name),
  );
  if (!buffer || !generator || !callback || socket[buffer] || !socket._handle?.useUserBuffer) return;
  socket[buffer] = nextBuffer();
  socket[generator] = nextBuffer;
  socket[callback] = onRead;
  socket._handle.useUserBuffer(nextBuffer());
}
