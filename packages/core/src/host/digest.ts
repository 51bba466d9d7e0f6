export function digest(content: string | Uint8Array): string {
  // Loading node:crypto costs milliseconds that a plain start does not need.
  return process.getBuiltinModule('node:crypto').createHash('sha256').update(content).digest('hex');
}
