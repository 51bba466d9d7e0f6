export type ErrorCode =
  | 'bad-input'
  | 'bad-config'
  | 'no-provider'
  | 'agent-missing'
  | 'agent-unusable'
  | 'unsupported'
  | 'setup-failed'
  | 'protection-lost';

/** A failure of sbx itself. The message says what happened, to which value, and what to do. */
export class SbxError extends Error {
  override readonly name = 'SbxError';
  readonly code: ErrorCode;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
  }
}

/** A missing agent or provider, which the command may offer to fix. `problem` is what to say before the offer. */
export class FixableError extends SbxError {
  readonly problem: string;

  constructor(code: 'agent-missing' | 'no-provider', message: string, problem: string) {
    super(code, message);
    this.problem = problem;
  }
}

export const errnoOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException)?.code;

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** Runs an operation whose failure does not matter, such as a clean-up. To read a file, see read-file.ts. */
export function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/** Whether an operation ends without throwing. */
export function succeeds(operation: () => unknown): boolean {
  try {
    operation();
    return true;
  } catch {
    return false;
  }
}
