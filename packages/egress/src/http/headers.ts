export type Header = [name: string, value: string];

/** Headers by name, as Node gives them. */
export type HeaderRecord = Record<string, string | string[] | undefined>;

// RFC 9110, section 7.6.1, and what else concerns only one connection.
const HOP_BY_HOP = new Set([
  'connection',
  'expect',
  'http2-settings',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

export function pairHeaders(raw: string[]): Header[] {
  return raw.flatMap((name, index): Header[] => (index % 2 === 0 ? [[name, raw[index + 1]!]] : []));
}

export function listHeaders(record: HeaderRecord): Header[] {
  return Object.entries(record).flatMap(([name, values = []]) =>
    [values].flat().map((value): Header => [name, value]),
  );
}

export function valuesOf(headers: Header[], wanted: string): string[] {
  return headers.filter(([name]) => name.toLowerCase() === wanted).map(([, value]) => value);
}

export function omitHeaders(headers: Header[], unwanted: RegExp): Header[] {
  return headers.filter(([name]) => !unwanted.test(name));
}

/** The headers that a proxy passes on. */
export function endToEndHeaders(headers: Header[]): Header[] {
  const named = valuesOf(headers, 'connection').flatMap((value) => value.toLowerCase().split(/\s*,\s*/));
  return headers.filter(
    ([name]) => !HOP_BY_HOP.has(name.toLowerCase()) && !named.includes(name.toLowerCase()),
  );
}
