/** The forms in which a reply may quote a value. */
export function listSpellings(value: string): string[] {
  const json = JSON.stringify(value).slice(1, -1);
  const texts = [json, ...base64Spellings(value, 'base64')];
  const escaped = texts.map((text) => text.replaceAll('/', '\\/'));
  const inUrls = [value, ...base64Spellings(value, 'base64')].map(encodeURIComponent);
  return [...new Set([value, ...texts, ...escaped, ...inUrls, ...base64Spellings(value, 'base64url')])];
}

/**
 * Base64 encodes three bytes at a time, so a value inside a longer text has one of three forms. Each leaves out
 * the characters at its ends that also hold bits of the neighbouring bytes.
 */
function base64Spellings(value: string, alphabet: 'base64' | 'base64url'): string[] {
  const embedded = [0, 1, 2].map((offset) => {
    const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(value)]);
    return bytes.toString(alphabet).slice(Math.ceil((offset * 8) / 6), Math.floor((bytes.length * 8) / 6));
  });
  return [Buffer.from(value).toString(alphabet).replace(/=+$/, ''), ...embedded];
}
