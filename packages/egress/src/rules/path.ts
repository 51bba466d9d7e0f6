const PATH_CHARACTERS = /^\/(?:[\w.~!$&'()*+,=:@/[\]-]|%[0-9a-f]{2})*$/i;
const EMPTY_OR_DOT_SEGMENT = /\/\/|\/\.\.?(?:\/|$)/;
// Once decoded, these would end or restructure the path, or never needed encoding.
// oxlint-disable-next-line no-control-regex
const NEVER_ENCODED = /[\0-\x1f\x7f/\\%;?#\w.-]/;
// Bedrock takes an ARN as one segment, so its one slash has to be encoded.
const ARN_SLASH = /(\/(?:model|inference-profiles)\/arn(?::|%3a)aws(?:[\w:-]|%3a){1,200})%2f(?=\w)/i;

/**
 * The decoded form of a path that every server reads the same way. Undefined for the rest: dot or
 * empty segments, `;` parameters, backslashes, encoded separators, double or needless encoding.
 */
export function decodeCanonicalPath(path: string): string | undefined {
  if (!PATH_CHARACTERS.test(path) || EMPTY_OR_DOT_SEGMENT.test(path)) return undefined;
  if (!path.includes('%')) return path;
  for (const [, hex] of path.replace(ARN_SLASH, '$1/').matchAll(/%(..)/g)) {
    if (NEVER_ENCODED.test(String.fromCharCode(parseInt(hex!, 16)))) return undefined;
  }
  try {
    const decoded = decodeURIComponent(path);
    // Some servers fold full-width dots and slashes into ASCII ones, or trim the spaces around "..".
    const folded = decoded.normalize('NFKC').replaceAll(' ', '');
    return EMPTY_OR_DOT_SEGMENT.test(folded) || folded.includes('\\') ? undefined : decoded;
  } catch {
    return undefined;
  }
}

/** `*` matches any run of characters. There is no backtracking, so no path can make this slow. */
export function matchesGlob(glob: string, path: string): boolean {
  const [first = '', ...middle] = glob.split('*');
  const last = middle.pop();
  if (last === undefined) return path === glob;
  if (!path.startsWith(first)) return false;
  let offset = first.length;
  for (const piece of middle) {
    offset = path.indexOf(piece, offset);
    if (offset < 0) return false;
    offset += piece.length;
  }
  return path.length - last.length >= offset && path.endsWith(last);
}
