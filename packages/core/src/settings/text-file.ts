import { SbxError } from '../errors.js';
import { MEGABYTE, readBytes, stat } from '../host/files.js';
import { quoted } from '../text/printable.js';

/** A file that a person wrote, as plain text, whichever editor saved it. */
export function readUserText(path: string): string {
  const bytes = readBytes(path, { limit: MEGABYTE });
  if (bytes && bytes.length <= 1_000_000) return decodeText(bytes);
  throw new SbxError('bad-config', `${quoted(path)} ${whyUnreadable(path)}`);
}

function whyUnreadable(path: string): string {
  const stats = stat(path);
  if (!stats) return 'does not exist. Check the path.';
  if (!stats.isFile()) return 'is not a regular file. Name a text file.';
  return stats.size > 1_000_000
    ? 'is over the limit of 1 MB. Make it smaller.'
    : 'cannot be read. Check its mode.';
}

export function decodeText(bytes: Buffer): string {
  // Without a byte order mark, UTF-16 still shows by the zero beside its first ASCII character.
  const isBigEndian = (bytes[0] === 0xfe && bytes[1] === 0xff) || bytes[0] === 0;
  const isLittleEndian = (bytes[0] === 0xff && bytes[1] === 0xfe) || bytes[1] === 0;
  const pairs = (): Buffer => Buffer.from(bytes.subarray(0, bytes.length & ~1));
  const text = isBigEndian
    ? pairs().swap16().toString('utf16le')
    : bytes.toString(isLittleEndian ? 'utf16le' : 'utf8');
  return (
    text
      // Pasting from a web page brings these along, and DOS editors end a file with Ctrl-Z.
      // oxlint-disable-next-line no-control-regex
      .replace(/[\ufeff\u200b]|\u001a$/g, '')
      .replace(/[\u00a0\u202f]/g, ' ')
      .replace(/\r\n?/g, '\n')
  );
}
