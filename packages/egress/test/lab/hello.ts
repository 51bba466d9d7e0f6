const short = (value: number) => Uint8Array.of(value >> 8, value & 255);
const vector = (...parts: Uint8Array[]) => Buffer.concat([short(Buffer.concat(parts).length), ...parts]);

/** A minimal ClientHello with one server_name extension for each name. */
export function clientHello(...names: string[]): Buffer {
  const extensions = names.flatMap((name) => [
    short(0),
    vector(vector(Uint8Array.of(0), vector(Buffer.from(name)))),
  ]);
  const fixed = Buffer.concat([short(0x0303), Buffer.alloc(33), vector(short(0x1301)), Uint8Array.of(1, 0)]);
  return Buffer.concat([
    Uint8Array.of(1, 0),
    vector(fixed, vector(short(21), vector(Buffer.alloc(8)), ...extensions)),
  ]);
}

/** A handshake message as TLS records of at most `size` bytes. */
export function records(message: Buffer, size: number): Buffer {
  const starts = Array.from({ length: Math.ceil(message.length / size) }, (_, index) => index * size);
  return Buffer.concat(
    starts.flatMap((at) => [Uint8Array.of(22, 3, 1), vector(message.subarray(at, at + size))]),
  );
}
