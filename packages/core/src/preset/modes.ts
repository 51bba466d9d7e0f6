import type { Preset } from './schema.js';

const ASKS_FOR_TEXT = ['--help', '-h', '--version', '-v', '-V'];

/** Whether these arguments only ask the agent for its help or its version. */
export const asksForText = (given: string[]): boolean => given.some((word) => ASKS_FOR_TEXT.includes(word));

/** Whether these arguments make the agent speak the Agent Client Protocol. */
export function startsAcp(preset: Preset, given: string[]): boolean {
  const { acp, headless } = preset.arguments ?? {};
  if (!acp || asksForText(given.slice(-1))) return false;
  if (acp.length === 0) return !isBare(preset, given);
  if (acp.some((entry) => entry.includes(' ') && holdsWords(given, entry.split(' ')))) return true;
  // After the word for one task, `acp` is a part of the prompt.
  const task = given.indexOf(headless?.[0] ?? '');
  return given.some(
    (word, index) =>
      acp.includes(word.split('=')[0] ?? '') && (task < 0 || index < task || word.startsWith('-')),
  );
}

const holdsWords = (given: string[], words: string[]): boolean =>
  given.some((_, start) => words.every((word, index) => given[start + index] === word));

/** Whether these arguments name a subcommand that takes none of the preset's own. */
export const isBare = (preset: Preset, [first = '']: string[]): boolean =>
  preset.arguments?.bare?.includes(first) ?? false;
