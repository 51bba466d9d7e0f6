// As much of DER (X.690) as a certificate needs. The X.509 libraries take longer to load than a sandbox to start.

function element(tag: number, ...contents: Uint8Array[]): Buffer {
  const body = Buffer.concat(contents);
  const digits: number[] = [];
  for (let rest = body.length; rest > 0; rest >>= 8) digits.unshift(rest & 255);
  const length = body.length < 128 ? [body.length] : [0x80 | digits.length, ...digits];
  return Buffer.concat([Uint8Array.of(tag, ...length), body]);
}

export const sequence = (...contents: Uint8Array[]) => element(0x30, ...contents);
export const set = (...contents: Uint8Array[]) => element(0x31, ...contents);
export const booleanTrue = () => element(0x01, Uint8Array.of(255));
/** The first byte must be below 128, and not 0 unless it is the only one. */
export const integer = (...bytes: number[]) => element(0x02, Uint8Array.from(bytes));
export const bitString = (bytes: Uint8Array, unusedBits = 0) =>
  element(0x03, Uint8Array.of(unusedBits), bytes);
export const octetString = (bytes: Uint8Array) => element(0x04, bytes);
export const utf8String = (text: string) => element(0x0c, Buffer.from(text));
/** `[number]` around other elements. */
export const tagged = (number: number, ...contents: Uint8Array[]) => element(0xa0 | number, ...contents);
/** `[number]` in place of a primitive value's own tag. */
export const taggedBytes = (number: number, bytes: Uint8Array) => element(0x80 | number, bytes);

export function objectId(dotted: string): Buffer {
  const [first, second, ...rest] = dotted.split('.').map(Number);
  const bytes = [first! * 40 + second!, ...rest].flatMap((arc) => {
    const digits = [arc & 127];
    for (let high = arc >> 7; high > 0; high >>= 7) digits.unshift(128 | (high & 127));
    return digits;
  });
  return element(0x06, Uint8Array.from(bytes));
}

/** UTCTime until 2049 and GeneralizedTime after (RFC 5280, section 4.1.2.5). */
export function time(date: Date): Buffer {
  const digits = `${date.toISOString().replace(/\D/g, '').slice(0, 14)}Z`;
  return date.getUTCFullYear() < 2050
    ? element(0x17, Buffer.from(digits.slice(2)))
    : element(0x18, Buffer.from(digits));
}
