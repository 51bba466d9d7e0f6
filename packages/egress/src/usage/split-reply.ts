import { StringDecoder } from 'node:string_decoder';
import { createParser } from 'eventsource-parser';
import { headerLength, isControl, isFinal, payloadLength } from '../http/websocket-frame.js';
import { fieldsOf } from './read-tokens.js';

/** Cuts a reply's bytes into JSON documents. It throws at one that is too large or malformed. */
export interface Splitter {
  write(chunk: Buffer): void;
  end?(): void;
}

type OnDocument = (document: unknown) => void;

const MAX_DOCUMENT_BYTES = 32 * 1024 * 1024;

function assertSize(bytes: number): void {
  if (bytes > MAX_DOCUMENT_BYTES) throw new Error('too large to count');
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Such as the [DONE] that ends a stream.
    return undefined;
  }
}

export function splitReply(contentType: string, onDocument: OnDocument): Splitter {
  if (contentType.includes('vnd.amazon.eventstream')) return splitAwsEvents(onDocument);
  // ChatGPT's streams come with no content type.
  return contentType.includes('json') ? collectJson(onDocument) : splitServerEvents(onDocument);
}

function collectJson(onDocument: OnDocument): Splitter {
  const chunks: Buffer[] = [];
  let size = 0;
  return {
    write(chunk) {
      assertSize((size += chunk.length));
      chunks.push(chunk);
    },
    // Without alt=sse, Gemini streams one array.
    end: () =>
      [parseJson(Buffer.concat(chunks).toString())].flat().forEach((document) => onDocument(document)),
  };
}

function splitServerEvents(onDocument: OnDocument): Splitter {
  const decoder = new StringDecoder();
  let size = 0;
  const parser = createParser({
    onEvent({ data }) {
      size = 0;
      if (data.includes('"usage')) onDocument(parseJson(data));
    },
  });
  return {
    write(chunk) {
      assertSize((size += chunk.length));
      parser.feed(decoder.write(chunk));
    },
    end: () => parser.feed('\n\n'),
  };
}

/** Calls `onFrame` with each whole frame. `measure` gives a frame's length, or how many bytes it needs to tell that. */
function splitFrames(measure: (start: Buffer) => number, onFrame: (frame: Buffer) => void): Splitter {
  let chunks: Buffer[] = [];
  let size = 0;
  let needed = 1;
  return {
    write(chunk) {
      chunks.push(chunk);
      size += chunk.length;
      if (size < needed) return;
      let rest = Buffer.concat(chunks);
      for (needed = measure(rest); needed <= rest.length; needed = measure(rest)) {
        onFrame(rest.subarray(0, needed));
        rest = rest.subarray(needed);
      }
      assertSize(needed);
      [chunks, size] = [[rest], rest.length];
    },
  };
}

/** A frame is its length, its headers' length, a checksum, the headers, the payload and a checksum. */
function splitAwsEvents(onDocument: OnDocument): Splitter {
  return splitFrames(
    (start) => (start.length < 4 ? 4 : Math.max(16, start.readUInt32BE(0))),
    (frame) => {
      const payload = parseJson(frame.subarray(12 + frame.readUInt32BE(4), -4).toString());
      // InvokeModel wraps the model's own event.
      const { bytes } = fieldsOf(payload);
      onDocument(typeof bytes === 'string' ? parseJson(Buffer.from(bytes, 'base64').toString()) : payload);
    },
  );
}

/** The messages that a server sends on a WebSocket without extensions. */
export function splitWebSocket(onDocument: OnDocument): Splitter {
  const measure = (start: Buffer) => {
    const header = headerLength(start);
    return start.length < header ? header : header + payloadLength(start);
  };
  let message = collectJson(onDocument);
  return splitFrames(measure, (frame) => {
    if (isControl(frame)) return;
    message.write(frame.subarray(headerLength(frame)));
    if (!isFinal(frame)) return;
    message.end?.();
    message = collectJson(onDocument);
  });
}
