import type { Usage } from '@sbx/egress';
import { counted } from '../text/printable.js';

/** Not toLocaleString, which is slow to load. */
const groupDigits = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const describeUsage = ({ requests, inputTokens, outputTokens }: Usage): string =>
  `${counted(requests, 'model request')}, ${groupDigits(inputTokens)} tokens in, ${groupDigits(outputTokens)} out.`;
