// A file name is any bytes. Those of a name that is not UTF-8 are kept as lone surrogates, as in PEP 383.

const ESCAPED_BYTE = /([\udc80-\udcff])/gu;
const FIRST_SURROGATE = 0xdc00;

export function decodePath(bytes: Buffer): string {
  const text = bytes.toString();
  if (!text.includes('\ufffd') || Buffer.from(text).equals(bytes)) return text;
  return String.fromCharCode(...Array.from(bytes, (byte) => (byte < 0x80 ? byte : FIRST_SURROGATE + byte)));
}

export function encodePath(path: string): Buffer {
  const parts = path.split(ESCAPED_BYTE);
  if (parts.length === 1) return Buffer.from(path);
  return Buffer.concat(
    parts.map((part, index) =>
      index % 2 === 0 ? Buffer.from(part) : Buffer.of(part.charCodeAt(0) - FIRST_SURROGATE),
    ),
  );
}

/** False for a path that only `encodePath` can turn into the name of its file. */
export const isUtf8 = (path: string): boolean => path.search(ESCAPED_BYTE) < 0;

export const joinRelative = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf('/')));

/** The folders above a relative path, nearest first, without the root. */
export function foldersAbove(path: string): string[] {
  const folders: string[] = [];
  for (let folder = parentOf(path); folder; folder = parentOf(folder)) folders.push(folder);
  return folders;
}

/** The folders above any of these paths. Each is visited once, however deep the tree. */
export function collectFoldersAbove(items: { path: string }[]): Set<string> {
  const folders = new Set<string>();
  for (const { path } of items) {
    for (let folder = parentOf(path); folder && !folders.has(folder); folder = parentOf(folder)) {
      folders.add(folder);
    }
  }
  return folders;
}
