/* eslint-disable no-control-regex -- these are the terminal's control sequences */
import type { HostAnswer } from '../../model/question.js';

/** Ctrl and a letter: as a byte, in the kitty protocol with any lock key on, and as xterm's modifyOtherKeys. */
const withControl = (letter: string): RegExp => {
  const code = letter.charCodeAt(0);
  const byte = String.fromCharCode(code & 0x1f);
  return new RegExp(`^(${byte}|\x1b\\[${code};(5|69|133|197)(:1)?u|\x1b\\[27;5;${code}~)$`);
};
const FOR_RUN = withControl('y');
const FOR_REPOSITORY = withControl('t');

/** Changes of focus, mouse reports, replies to queries, key releases, and kitty's modifier keys by themselves. */
const NO_KEYSTROKE =
  /\x1b\[([IO]|<[\d;]+[Mm]|[?>][\d;]*\$?[a-zA-Z]|[\d;]+[Rnt]|[\d;]+:3u|574[45]\d[\d;:]*u)/g;

/** What input that arrived by itself means. Undefined if the user pressed nothing. */
export function readAnswer(input: string): HostAnswer | undefined {
  if (FOR_RUN.test(input)) return 'run';
  if (FOR_REPOSITORY.test(input)) return 'repository';
  return input.replace(NO_KEYSTROKE, '') === '' ? undefined : 'refuse';
}

/** Text may be the start of a sentence for the agent. Enter, Escape or Ctrl-C was meant for the question. */
export const isText = (input: string): boolean => !/[\x00-\x1f\x7f]/.test(input);
