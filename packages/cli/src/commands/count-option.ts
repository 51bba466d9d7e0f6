import { quoted, SbxError } from '#core/internal/text.js';

export function readCountOption(flag: string, text: string, least: number, most: number): number {
  if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
  throw new SbxError('bad-input', `${flag}: ${quoted(text)} is not a count from ${least} to ${most}.`);
}
