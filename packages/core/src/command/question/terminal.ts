import { spawn } from 'node:child_process';
import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { inlineFile } from '../../host/inline.js';
import { findSystemProgram } from '../../host/programs.js';
import { attempt } from '../../text/errors.js';

type Request = 'raw' | 'lines' | 'restore' | 'count' | 'read' | 'canPutBack' | 'putBack' | 'redraw';

export interface Terminal {
  /** See terminal.pl. */
  call: (request: Request, argument?: string) => Promise<string>;
  close: () => void;
}

/** Writes to the terminal itself, wherever the standard streams lead. Returns whether all of it was taken. */
export function show(text: string): boolean {
  const descriptor = attempt(() => openSync('/dev/tty', constants.O_WRONLY | constants.O_NONBLOCK));
  if (descriptor === undefined) return false;
  const written = attempt(() => writeSync(descriptor, text));
  closeSync(descriptor);
  return written === Buffer.byteLength(text);
}

/** Undefined on a machine without Perl. */
export function openTerminal(): Terminal | undefined {
  const perl = findSystemProgram('perl');
  if (!perl) return undefined;
  const child = spawn(perl, ['-e', inlineFile('./terminal.pl', import.meta.url)], {
    cwd: '/',
    env: {},
    stdio: ['pipe', 'pipe', 'ignore'],
  });
  child.on('error', () => {}).stdin.on('error', () => {});
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    async call(request, argument = '') {
      child.stdin.write(`${request} ${argument}\n`);
      const { done, value } = await replies.next();
      if (done) throw new Error('the terminal cannot be read');
      return value;
    },
    close: () => child.stdin.end(),
  };
}
