export function digest(content: string | Uint8Array): string {
  // Loading node:crypto costs milliseconds that a plain start does not need.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('hex');
}

/** The id that git gives this content. */
export const hashBlob = (content: Buffer, algorithm: string): string =>
  process
    .getBuiltinModule('node:crypto')
    .createHash(algorithm)
    .update(`blob ${content.length}\0`)
    .update(content)
    .digest('hex');
