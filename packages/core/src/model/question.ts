/** The source of the rules that a yes adds. */
export const ANSWER_SOURCE = 'your answer';

/** A host that the sandbox wants and that no rule mentions. */
export interface HostQuestion {
  host: string;
  /** Undefined for a lookup, which names no port. */
  port?: number;
  /** What a yes allows. */
  rule: string;
  /** Aborted when the time is up or the run ends. A later answer is ignored. */
  signal: AbortSignal;
}

/** Allow it for this run, allow it for this repository from now on, or refuse it. */
export type HostAnswer = 'run' | 'repository' | 'refuse';

export type AskAboutHost = (question: HostQuestion) => HostAnswer | Promise<HostAnswer>;
