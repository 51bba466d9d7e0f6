import { printable, quoted } from '../text/printable.js';
import { collectSetting, type Layer } from './settings.js';

/** Warns of a rule such as `*.com`, under which anyone can register a host. */
export function describeBroadRules(layers: Layer[]): string[] {
  const broad = collectSetting(layers, 'allow').find(
    ({ value }) => /^\*\.[a-z]+(:|\/|$)/.test(value) && !RESERVED.test(value),
  );
  if (!broad) return [];
  return [
    `${printable(broad.source)}: ${quoted(broad.value)} allows a whole top-level domain, ` +
      'so the sandbox can send your code to anyone with a host there. Name the domains that you need.',
  ];
}

/** Nobody can register these. */
const RESERVED = /^\*\.(test|example|invalid|localhost|local|internal|lan|corp|home)\b/;
