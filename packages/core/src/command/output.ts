import { writeSync } from 'node:fs';
import { errnoOf } from '../text/errors.js';
import { printable } from '../text/printable.js';

// process.stdout would load the stream and terminal modules, and make a shared pipe non-blocking.
function write(descriptor: 1 | 2, text: string): boolean {
  let bytes = Buffer.from(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(writeSync(descriptor, bytes));
    } catch (error) {
      // Nobody reads any more, as after `| head`.
      if (errnoOf(error) !== 'EAGAIN') return false;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
  return true;
}

/** A command's result, on standard output. */
export const print = (text: string): void => void write(1, text.endsWith('\n') ? text : `${text}\n`);

export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

/** A message from sbx, on standard error. */
export const say = (message: string): void => void write(2, voiced(message));

/** The same, and whether it arrived. It does not once the terminal is closed. */
export const trySay = (message: string): boolean => write(2, voiced(message));

/** The same while the sandbox has the terminal, which may then be raw. */
export const sayDuringRun = (message: string): void =>
  void write(2, isTerminal(2) ? voiced(message).replaceAll('\n', '\r\n') : voiced(message));

const voiced = (message: string): string => `sbx: ${message.split('\n').map(printable).join('\n     ')}\n`;

export const writeToTerminal = (text: string): boolean => write(2, text);

export const isTerminal = (descriptor: 0 | 1 | 2): boolean =>
  process.getBuiltinModule('node:tty').isatty(descriptor);
