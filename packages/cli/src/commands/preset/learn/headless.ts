const PROMPT_OPTIONS = ['-p', '--prompt', '-t', '--text', '--task', '-x', '--message'];

/** The arguments that the agent was given, with a slot in place of the prompt, if one of them looks like a prompt. */
export function headlessFrom(words: string[]): string[] | undefined {
  const values = words.flatMap((word, index) => (word.startsWith('-') ? [] : [index]));
  const prompt =
    values.find((index) => PROMPT_OPTIONS.includes(words[index - 1] ?? '')) ??
    values.findLast((index) => /\s/.test(words[index] ?? '')) ??
    values.at(-1);
  return prompt === undefined ? undefined : words.with(prompt, '{prompt}');
}
