import { Duplex, type Readable, type Writable } from 'node:stream';

export interface Multiplexer {
  /** Opens a stream, and resolves once the other side has answered the message that comes with it. */
  open<Reply>(message: object): Promise<{ reply: Reply; stream: Duplex }>;
}

export interface Line {
  input: Readable;
  output: Writable;
  /** The two sides number their streams from 1 and 2. */
  firstId: 1 | 2;
  answer: (message: never, stream: Duplex) => unknown;
  /** The line has ended, or the other side broke the protocol. */
  onEnd: () => void;
}

/**
 * Carries many streams over one pair of pipes, each with its own back-pressure and half-close. The other side
 * is not trusted. The bridge uses this too, so it must run on Node 18.
 */
export function multiplex({ input, output, firstId, answer, onEnd }: Line): Multiplexer {
  // A frame is a type (1 byte), a stream's id (4), a length (4) and that many bytes.
  const [OPEN, REPLY, DATA, END, RESET, CREDIT] = [1, 2, 3, 4, 5, 6];
  const [HEADER, LONGEST_FRAME, WINDOW, MAX_STREAMS, MAX_UNSENT] = [9, 2 ** 23, 2 ** 20, 4096, 2 ** 28];
  const channels = new Map<number, { stream: Duplex; receive: (type: number, payload: Buffer) => void }>();
  let nextId: number = firstId;
  let isOver = false;

  const json = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));

  function end(): void {
    if (isOver) return;
    isOver = true;
    for (const { stream } of channels.values()) stream.destroy();
    onEnd();
  }

  function send(type: number, id: number, payload: Buffer = Buffer.alloc(0), done?: () => void): void {
    if (isOver || output.writableLength > MAX_UNSENT) return end();
    const header = Buffer.alloc(HEADER, type);
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(payload.length, 5);
    // Corked, the two go out in one system call, and the payload is not copied.
    output.cork();
    output.write(header);
    output.write(payload, done);
    output.uncork();
  }

  function addChannel(id: number): Duplex {
    let [maySend, mayReceive] = [WINDOW, WINDOW];
    let [hasEnded, isReset] = [false, false];
    let waiting: (() => void) | undefined;
    const write = (chunk: Buffer, done: () => void): void => {
      if (isReset || chunk.length === 0) return done();
      if (maySend === 0) {
        waiting = () => write(chunk, done);
        return;
      }
      const part = chunk.subarray(0, maySend);
      maySend -= part.length;
      send(DATA, id, part, () => write(chunk.subarray(part.length), done));
    };
    const stream = new Duplex({
      write: (chunk, _encoding, done) => write(chunk, done),
      final: (done) => send(END, id, undefined, done),
      read() {
        if (mayReceive > WINDOW / 2) return;
        send(CREDIT, id, json(WINDOW - mayReceive));
        mayReceive = WINDOW;
      },
      destroy(error, done) {
        channels.delete(id);
        if (!isReset) send(RESET, id);
        done(error);
      },
    });
    const receive = (type: number, payload: Buffer): void => {
      if (type === DATA) {
        mayReceive -= payload.length;
        if (mayReceive < 0 || hasEnded || payload.length === 0) return end();
        stream.push(payload);
      } else if (type === REPLY) {
        stream.emit('reply', JSON.parse(String(payload)));
      } else if (type === END) {
        hasEnded = true;
        stream.push(null);
      } else if (type === CREDIT) {
        maySend = Math.min(WINDOW, maySend + (Number(String(payload)) >>> 0));
      } else if (!isReset) {
        isReset = true;
        // What came before a clean end is still read, as a refusal's text must be.
        if (hasEnded && !stream.readableEnded) stream.once('end', () => stream.destroy());
        else stream.destroy();
      }
      const resume = waiting;
      waiting = undefined;
      resume?.();
    };
    channels.set(id, { stream, receive });
    return stream.on('error', () => {});
  }

  function dispatch(type: number, id: number, payload: Buffer): void {
    if (type !== OPEN) return channels.get(id)?.receive(type, payload);
    if (id % 2 === firstId % 2 || channels.has(id)) return end();
    if (channels.size >= MAX_STREAMS) return send(RESET, id);
    const message = JSON.parse(String(payload)) as never;
    const stream = addChannel(id);
    new Promise((resolve) => resolve(answer(message, stream))).then(
      (reply) => send(REPLY, id, json({ reply })),
      ({ message: text, code }: NodeJS.ErrnoException) => {
        send(REPLY, id, json({ failure: { text, code } }));
        stream.destroy();
      },
    );
  }

  let header: Buffer = Buffer.alloc(0);
  let parts: Buffer[] = [];
  let missing = 0;
  /** Takes what belongs to one frame from the start of a chunk, and returns the rest. */
  function readFrame(chunk: Buffer): Buffer {
    if (header.length < HEADER) {
      const taken = HEADER - header.length;
      header = Buffer.concat([header, chunk.subarray(0, taken)]);
      chunk = chunk.subarray(taken);
      if (header.length < HEADER) return chunk;
      missing = header.readUInt32BE(5);
      if (missing > LONGEST_FRAME) throw new RangeError('the frame is too long');
      if (missing > 0 && chunk.length === 0) return chunk;
    }
    const [type, id] = [header.readUInt8(0), header.readUInt32BE(1)];
    const part = chunk.subarray(0, missing);
    missing -= part.length;
    // Data is passed on as it comes. A small part is copied, or it would keep its whole chunk in memory.
    if (type === DATA) {
      dispatch(type, id, part.length * 2 < part.buffer.byteLength ? Buffer.from(part) : part);
    } else parts.push(part);
    if (missing === 0) {
      if (type !== DATA) dispatch(type, id, Buffer.concat(parts));
      [header, parts] = [Buffer.alloc(0), []];
    }
    return chunk.subarray(part.length);
  }
  input.on('data', (chunk: Buffer) => {
    try {
      while (chunk.length > 0) {
        if (isOver) return;
        chunk = readFrame(chunk);
      }
    } catch {
      end();
    }
  });
  input.on('end', end).on('close', end).on('error', end);
  output.on('error', end);

  return {
    open: (message) =>
      new Promise((resolve, reject) => {
        if (isOver) return reject(new Error('the container has ended'));
        const id = (nextId += 2);
        const stream = addChannel(id);
        stream.once('close', () => reject(new Error('the container has ended')));
        stream.once('reply', ({ reply, failure }) => {
          if (!failure) return resolve({ reply, stream });
          reject(Object.assign(new Error(String(failure.text)), { code: failure.code }));
        });
        send(OPEN, id, json(message));
      }),
  };
}
