import type { Command } from 'commander';
import { SbxError } from '../text/errors.js';
import { quoted, shellWord } from '../text/printable.js';
import { closest } from '../text/suggest.js';

export interface SplitLine {
  /** sbx's own options, for commander. */
  options: string[];
  preset?: string;
  /** The agent's arguments, or with no preset the command. */
  rest: string[];
  /** An option that is not sbx's, before the agent's part. */
  unknown?: string;
}

/**
 * Divides a line between sbx and the agent. From `--`, or the first bare word after the preset, all is the
 * agent's. An unknown option before that is an error, so that no later sbx option can take over an agent's.
 */
export function splitLine(words: string[], command: Command, fixedPreset?: string): SplitLine {
  const line: SplitLine = { options: [], preset: fixedPreset, rest: [] };
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? '';
    const isOption = word.startsWith('-') && word !== '-';
    if (word === '--') return { ...line, rest: words.slice(index + 1) };
    if (!isOption && line.preset !== undefined) return { ...line, rest: words.slice(index) };
    if (!isOption) {
      line.preset = word;
      continue;
    }
    const [name = ''] = word.split('=');
    const option = command.options.find(({ long, short }) => name === long || name === short);
    if (!option && !['-h', '--help'].includes(word)) return { ...line, unknown: name };
    line.options.push(word);
    if (option?.required && !word.includes('=')) {
      line.options.push(...valueAfter(name, words[++index], option.flags));
    }
  }
  return line;
}

function valueAfter(name: string, value: string | undefined, flags: string): string[] {
  if (value !== undefined && !value.startsWith('--')) return [value];
  throw new SbxError('bad-input', `${name} needs a value. Write ${flags}.`);
}

/** `start` is the command up to sbx's options, and `owner` whose option it might be. */
export function unknownOption(name: string, command: Command, start: string, owner: string): SbxError {
  const flags = command.options.flatMap(({ long }) => long ?? []);
  const match = name.startsWith('--') ? closest(name, flags) : undefined;
  const form = `${start} -- ${owner === 'command' ? 'COMMAND ' : ''}${shellWord(name)} ...`;
  const advice = `If it is the ${owner}'s, put -- between sbx's options and it: ${form}`;
  return new SbxError(
    'bad-input',
    `unknown option ${quoted(name)}. ${match ? `Did you mean ${match}? ` : ''}${advice}`,
  );
}
