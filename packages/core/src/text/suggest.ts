import { distance } from 'fastest-levenshtein';

/** The choice that a mistyped word most likely meant. */
export function closest(word: string, choices: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  const [best] = choices
    .map((choice) => ({ choice, edits: distance(typed, choice.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  if (best && best.edits <= Math.max(2, typed.length / 3)) return best.choice;
  return typed.length > 2 ? choices.find((choice) => choice.toLowerCase().includes(typed)) : undefined;
}

export function suggestion(word: string, choices: readonly string[]): string {
  const match = closest(word, choices);
  return match ? `Did you mean ${match}?` : `Choose from: ${choices.join(', ')}.`;
}
