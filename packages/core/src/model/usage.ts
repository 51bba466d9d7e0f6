import type { Usage } from '@sbx/egress';
import { counted } from '../text/printable.js';

/** Not toLocaleString, which is slow to load. */
const groupDigits = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export function describeUsage({ requests, inputTokens, outputTokens }: Usage): string {
  const tokensIn = `${groupDigits(inputTokens)} ${inputTokens === 1 ? 'token' : 'tokens'} in`;
  return `${counted(requests, 'model request')}, ${tokensIn}, ${groupDigits(outputTokens)} out.`;
}
