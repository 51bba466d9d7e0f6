import { Transform } from 'node:stream';
import { headerLength, isFinal, isPingOrPong, payloadLength } from '../http/websocket-frame.js';
import type { Mask } from './mask.js';

/**
 * Masks the WebSocket frames that a server sends (RFC 6455, section 5.2), keeping their sizes. A key can
 * span the frames of one message, so the mask sees payloads only, and holds nothing past a message's end.
 */
export function maskFrames(mask: Mask): Transform {
  /** Bytes that are ready, and lengths of payload to take from the mask, in the order in which they go out. */
  const layout: (Buffer | number)[] = [];
  let header: number[] = [];
  let remaining = 0;
  let endsMessage = false;
  /** The payload of a ping or pong. One may come between a message's frames, so it is masked by itself. */
  let ping: Buffer[] | undefined;

  const send = (stream: Transform, payload: Buffer = Buffer.alloc(0)) => {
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
          const payload = chunk.subarray(start, offset);
          if (ping) ping.push(payload);
          else {
            layout.push(payload.length);
            send(this, mask.push(payload));
          }
        } else {
          while (offset < chunk.length && header.length < headerLength(header)) header.push(chunk[offset++]!);
          layout.push(chunk.subarray(start, offset));
          send(this);
          if (header.length < headerLength(header)) break;
          remaining = payloadLength(header);
          endsMessage = isFinal(header);
          ping = isPingOrPong(header) ? [] : undefined;
          header = [];
        }
        if (remaining > 0) continue;
        if (ping) {
          if (ping.length > 0) layout.push(mask.whole(Buffer.concat(ping)));
          send(this);
        } else if (endsMessage) send(this, mask.flush());
      }
      done();
    },
    flush(done) {
      send(this, mask.flush());
      done();
    },
  });
}
