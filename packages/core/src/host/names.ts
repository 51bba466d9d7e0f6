import { printable } from '../text/printable.js';

// A file name is any bytes. Those of a name that is not UTF-8 are kept as lone surrogates, as in PEP 383.

const ESCAPED_BYTE = /([\udc80-\udcff])/gu;
const FIRST_SURROGATE = 0xdc00;

export function nameOf(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes('\ufffd') || Buffer.from(text).equals(bytes)) return text;
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : FIRST_SURROGATE + byte)));
}

export function bytesOf(path: string): Buffer {
  const parts = path.split(ESCAPED_BYTE);
  if (parts.length === 1) return Buffer.from(path);
  return Buffer.concat(
    parts.map((part, index) =>
      index % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - FIRST_SURROGATE),
    ),
  );
}

/** A path as a terminal may show it. */
export const shown = (path: string): string =>
  printable(path).replace(
    ESCAPED_BYTE,
    (byte) => `\\x${(byte.charCodeAt(0) - FIRST_SURROGATE).toString(16)}`,
  );

export const below = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** The folders above a relative path, nearest first, without the root. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let folder = parentOf(path); folder; folder = parentOf(folder)) folders.push(folder);
  return folders;
}
