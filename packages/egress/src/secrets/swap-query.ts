import { unescape } from 'node:querystring';
import type { Swap } from './swap-header.js';

const CREDENTIAL_PARAMETER =
  /^\$?(key|token|auth|authorization|password|(x-(goog-)?)?(api|access|auth|oauth|private|bearer|client|subscription)[-_.]?(key|token|secret))(\[.*)?$/i;

/** The query with real keys for placeholders and without other credentials. The rest keeps its bytes. */
export function swapInQuery(query: string, swap: Swap): string {
  if (!query) return query;
  const pairs = query
    .slice(1)
    .split('&')
    .flatMap((pair) => {
      // Some servers also split at a semicolon.
      if (!pair.split(';').some(isCredential)) return pair;
      const [, name, placeholder = ''] = /^([^=;]*)=(.*)$/.exec(pair) ?? [];
      const value = name && isCredential(name) ? swap.valueOf(unescape(placeholder)) : undefined;
      if (value === undefined) return [];
      swap.sent(encodeURIComponent(value));
      return `${name}=${encodeURIComponent(value)}`;
    });
  return pairs.length > 0 ? `?${pairs.join('&')}` : '';
}

function isCredential(pair: string): boolean {
  return CREDENTIAL_PARAMETER.test(unescape(pair.split('=')[0]!.replaceAll('+', ' ')).trim());
}
