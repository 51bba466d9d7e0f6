// Node takes some options from anywhere on its command line, and they make it run code from the current folder:
// --env-file after the script's name, and --experimental-config-file even after `--`. So sbx's arguments
// travel in variables. Each bin sets these in its first lines.

/** The variables that give these arguments to an sbx which is started as `node BIN`, with no others. */
export const argumentsAsVariables = (words: string[]): Record<string, string> => ({
  SBX_WORDS: String(words.length),
  ...Object.fromEntries(words.map((word, index) => [`SBX_WORD_${index + 1}`, word])),
});

/** Moves the arguments from those variables to `process.argv`. */
export function restoreArguments(): void {
  const count = Number(process.env.SBX_WORDS ?? 0);
  delete process.env.SBX_WORDS;
  for (let position = 1; position <= count; position++) {
    process.argv.push(process.env[`SBX_WORD_${position}`] ?? '');
    delete process.env[`SBX_WORD_${position}`];
  }
}
