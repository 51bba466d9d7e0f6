// Shorter values occur in ordinary text, which masking would corrupt.
const MIN_LENGTH = 6;
const LEAD_LENGTH = 3;
const STAR = 0x2a;

/** Overwrites keys in a stream of bytes with as many stars, so that every stated length stays true. */
export class Mask {
  readonly #needles: Buffer[];
  readonly #lowerCase: string[];
  /** The bytes that could be part of a key. */
  readonly #alphabet = new Uint8Array(256).fill(1, 0x21, 0x7f);
  #held: Buffer = Buffer.alloc(0);

  constructor(spellings: string[]) {
    const long = spellings.filter((spelling) => spelling.length >= MIN_LENGTH);
    this.#needles = long
      .sort((a, b) => b.length - a.length)
      .map((spelling) => Buffer.from(spelling, 'latin1'));
    this.#lowerCase = long.map((spelling) => spelling.toLowerCase());
    for (const closer of '"]}>') this.#alphabet[closer.charCodeAt(0)] = 0;
    for (const needle of this.#needles) for (const byte of needle) this.#alphabet[byte] = 1;
  }

  /** Masks bytes that are complete, and no part of the stream. */
  whole(original: Buffer): Buffer {
    let bytes = original;
    for (const needle of this.#needles) {
      for (let at = bytes.indexOf(needle); at >= 0; at = bytes.indexOf(needle, at + needle.length)) {
        if (bytes === original) bytes = Buffer.from(original);
        bytes.fill(STAR, at, at + needle.length);
      }
    }
    return bytes;
  }

  text(text: string): string {
    return this.whole(Buffer.from(text, 'latin1')).toString('latin1');
  }

  /** For a header's name, which arrives in lower case. */
  name(name: string): string {
    return this.#lowerCase.reduce((masked, key) => masked.replaceAll(key, '*'.repeat(key.length)), name);
  }

  /** The bytes that are safe to pass on. A tail that could be the start of a key waits for the next chunk. */
  push(chunk: Buffer): Buffer {
    const bytes = this.whole(this.#held.length > 0 ? Buffer.concat([this.#held, chunk]) : chunk);
    const safe = this.#safeLength(bytes);
    this.#held = Buffer.from(bytes.subarray(safe));
    return bytes.subarray(0, safe);
  }

  flush(): Buffer {
    const held = this.#held;
    this.#held = Buffer.alloc(0);
    return held;
  }

  /**
   * Only a key's first characters are compared. If the wait depended on the others, a client could have
   * its guesses echoed and learn the key from what is held back. A line's end is never held.
   */
  #safeLength(bytes: Buffer): number {
    const earliest = Math.max(0, bytes.length - (this.#needles[0]?.length ?? 0) + 1);
    let start = bytes.length;
    while (start > earliest && this.#alphabet[bytes[start - 1]!]) start--;
    for (; start < bytes.length; start++) {
      const lead = Math.min(LEAD_LENGTH, bytes.length - start);
      const begins = (needle: Buffer) =>
        needle[0] === bytes[start] && bytes.compare(needle, 0, lead, start, start + lead) === 0;
      if (this.#needles.some(begins)) break;
    }
    return start;
  }
}
