import { Transform } from 'node:stream';
import type { Mask } from './mask.js';

/**
 * Masks the WebSocket frames that a server sends (RFC 6455, section 5.2), keeping their sizes. A key can
 * span the frames of one message, so the mask sees payloads only, and holds nothing past a message's end.
 */
export function maskFrames(mask: Mask): Transform {
  /** Frame headers, and lengths of payload, in the order in which they go out. */
  const layout: (Buffer | number)[] = [];
  let header: number[] = [];
  let remaining = 0;
  let endsMessage = false;

  const send = (stream: Transform, payload: Buffer) => {
    for (let next = layout[0]; next !== undefined; next = layout[0]) {
      if (typeof next !== 'number') {
        stream.push(layout.shift());
        continue;
      }
      const taken = Math.min(next, payload.length);
      if (taken > 0) stream.push(payload.subarray(0, taken));
      payload = payload.subarray(taken);
      if (taken < next) {
        layout[0] = next - taken;
        return;
      }
      layout.shift();
    }
  };

  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      for (let offset = 0; offset < chunk.length;) {
        const start = offset;
        if (remaining > 0) {
          offset += Math.min(remaining, chunk.length - offset);
          remaining -= offset - start;
          layout.push(offset - start);
          send(this, mask.push(chunk.subarray(start, offset)));
        } else {
          while (offset < chunk.length && header.length < headerLength(header)) header.push(chunk[offset++]!);
          layout.push(chunk.subarray(start, offset));
          send(this, Buffer.alloc(0));
          if (header.length < headerLength(header)) break;
          remaining = payloadLength(header);
          endsMessage = header[0]! >= 0x80;
          header = [];
        }
        if (remaining === 0 && endsMessage) send(this, mask.flush());
      }
      done();
    },
    flush(done) {
      send(this, mask.flush());
      done();
    },
  });
}

function headerLength([, second = 0]: number[]): number {
  return 2 + extendedLengthBytes(second) + (second >= 0x80 ? 4 : 0);
}

function payloadLength([, second = 0, ...rest]: number[]): number {
  const digits = rest.slice(0, extendedLengthBytes(second));
  return digits.length > 0 ? digits.reduce((length, digit) => length * 256 + digit) : second & 0x7f;
}

function extendedLengthBytes(second: number): number {
  return { 126: 2, 127: 8 }[second & 0x7f] ?? 0;
}
