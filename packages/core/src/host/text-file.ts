import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SbxError } from '../text/errors.js';
import { tryReadFile } from './read-file.js';
import { printable, quoted } from '../text/printable.js';

const MAX_BYTES = 1_000_000;

const READ_PROBLEMS = {
  missing: 'does not exist. Check the path.',
  'not-a-file': 'is not a regular file. Name a text file.',
  'too-large': 'is over the limit of 1 MB. Make it smaller.',
  unreadable: 'cannot be read. Check its mode.',
};

/** A file that a person wrote, as text. */
export function readUserText(path: string): string {
  const text = decodeText(readUserBytes(path));
  const problem = text.search(/[\0\ufffd]/);
  if (problem < 0) return text;
  const line = text.slice(0, problem).split('\n').length;
  const cause = text.includes('\0')
    ? 'it holds zero bytes, as UTF-16 without a byte order mark does'
    : 'this line is not valid UTF-8, so the file may be in a legacy encoding such as Windows-1252';
  throw new SbxError('bad-config', `${printable(path)}:${line}: ${cause}. Save it as UTF-8.`);
}

export function readUserBytes(path: string): Buffer {
  const found = tryReadFile(path, { limit: MAX_BYTES });
  if (found.kind === 'read') return found.bytes;
  throw new SbxError('bad-config', `${quoted(path)} ${READ_PROBLEMS[found.kind]}`);
}

/** UTF-8, or what a byte order mark says, by the WHATWG rules. Every line ends in a line feed. */
export const decodeText = (bytes: Buffer): string => legacyHookDecode(bytes, 'utf-8').replace(/\r\n?/g, '\n');
