import type { Socket } from 'node:net';

export type TerminalSize = [rows: number, columns: number];

/** A further command for a running sandbox. */
export interface ExecRequest {
  command: string[];
  /** A folder inside. */
  cwd: string;
  /** Give the command a terminal of its own. Without `takesErrors`, its standard error stays a stream apart. */
  terminal?: { size: TerminalSize; name?: string; takesErrors: boolean };
}

/** The back end takes these over, and ends the two outputs once the command has ended. */
export type ExecStreams = [input: Socket, output: Socket, errors: Socket];

export interface Execution {
  resize(size: TerminalSize): void;
  /** Goes to the command's process group. */
  signal(name: NodeJS.Signals): void;
  exited: Promise<number>;
}

/** What `sbx exec` sends while its command runs, as one line of JSON each. */
export type ExecEvent = { size: TerminalSize } | { signal: NodeJS.Signals };

/** The one line that it gets back. Without it, the sandbox has ended. */
export type ExecOutcome = { status: number } | { error: string };

/** The sandbox's variables. A second terminal may be of another kind than the first. */
export const variablesFor = (
  { terminal }: ExecRequest,
  variables: Record<string, string>,
): Record<string, string> => (terminal?.name ? { ...variables, TERM: terminal.name } : variables);
