import { createInterface } from 'node:readline/promises';
import { Writable } from 'node:stream';
import { SbxError } from '../text/errors.js';
import { isTerminal, writeToTerminal } from './output.js';

export const canAsk = (): boolean => isTerminal(0) && isTerminal(2);

/** One line from the user. A `hidden` answer is not shown as it is typed. */
export async function ask(question: string, { hidden = false } = {}): Promise<string> {
  const output = hidden ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stderr;
  const terminal = createInterface({ input: process.stdin, output, terminal: true });
  const gaveUp = new Promise<never>((_, reject) =>
    terminal.on('close', () => reject(new SbxError('bad-input', 'cancelled.'))),
  );
  if (hidden) writeToTerminal(question);
  try {
    return (await Promise.race([terminal.question(question), gaveUp])).trim();
  } finally {
    terminal.close();
    if (hidden) writeToTerminal('\n');
  }
}

/** True with `--yes`. Without it and without a terminal, an error that names it. */
export async function confirm(
  question: string,
  yes: boolean | undefined,
  { byDefault = false } = {},
): Promise<boolean> {
  if (yes) return true;
  if (!canAsk()) {
    throw new SbxError('bad-input', `${question} There is no terminal to ask on. To agree, add --yes.`);
  }
  const answer = await ask(`${question} ${byDefault ? '[Y/n]' : '[y/N]'} `);
  return answer === '' ? byDefault : /^y(es)?$/i.test(answer);
}

export async function choose<T>(question: string, choices: [label: string, value: T][]): Promise<T> {
  const width = String(choices.length).length;
  writeToTerminal(
    `${question}\n${choices.map(([label], index) => `  ${String(index + 1).padStart(width)}. ${label}\n`).join('')}`,
  );
  for (;;) {
    const choice = choices[Number(await ask(`Choose 1 to ${choices.length}: `)) - 1];
    if (choice) return choice[1];
  }
}
