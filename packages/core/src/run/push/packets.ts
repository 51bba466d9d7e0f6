import type { RefUpdate } from './decide.js';

// Git's pkt-line framing, as in gitprotocol-common(5).

export const FLUSH = Buffer.from('0000');
const MAX_BAND_BYTES = 65_515;

export function encodePacket(content: string | Buffer): Buffer {
  const bytes = Buffer.from(content);
  return Buffer.concat([Buffer.from((bytes.length + 4).toString(16).padStart(4, '0')), bytes]);
}

export const encodeLines = (lines: string[]): Buffer =>
  Buffer.concat([...lines.map((line) => encodePacket(`${line}\n`)), FLUSH]);

/** Band 1 carries data, and band 2 text for the user. */
export function encodeBand(band: 1 | 2, content: Buffer): Buffer {
  const packets: Buffer[] = [];
  for (let start = 0; start < content.length; start += MAX_BAND_BYTES) {
    const part = content.subarray(start, start + MAX_BAND_BYTES);
    packets.push(encodePacket(Buffer.concat([Buffer.of(band), part])));
  }
  return Buffer.concat(packets);
}

/** The lines before the first flush packet, and the offset after it. */
export function decodeLines(bytes: Buffer): { lines: string[]; end: number } {
  const lines: string[] = [];
  for (let offset = 0; ;) {
    const header = bytes.toString('latin1', offset, offset + 4);
    const length = /^[\da-f]{4}$/.test(header) ? parseInt(header, 16) : -1;
    if (length === 0) return { lines, end: offset + 4 };
    const isDelimiter = length === 1;
    if (!isDelimiter && (length < 4 || offset + length > bytes.length)) {
      throw new Error("the request is not in git's protocol, or is too long");
    }
    if (!isDelimiter) lines.push(bytes.toString('utf8', offset + 4, offset + length).replace(/\n$/, ''));
    offset += Math.max(length, 4);
  }
}

/** The commands of a push. */
export function parseUpdates(lines: string[]): RefUpdate[] {
  const unlessZero = (id: string): string | undefined => (/^0+$/.test(id) ? undefined : id);
  return lines
    .filter((line) => !line.startsWith('shallow '))
    .map((line) => {
      const [command = ''] = line.split('\0');
      const [, from, to, ref] =
        /^([\da-f]{40}|[\da-f]{64}) ([\da-f]{40}|[\da-f]{64}) (\S{1,1000})$/.exec(command) ?? [];
      if (!from || !to || !ref) throw new Error('the push holds a command that is not an update of a ref');
      return { ref, from: unlessZero(from), to: unlessZero(to) };
    });
}
