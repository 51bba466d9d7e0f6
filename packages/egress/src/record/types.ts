import type { Usage } from '../options.js';
import type { Decision } from '../rules/decision.js';

/** Bytes from and to the client. */
export interface Traffic {
  sent: number;
  received: number;
  /** For a request to a model. */
  usage?: Usage;
}

/** A line of the log. With `traffic`, it records the end of the connection that the decision allowed. */
export interface LogRecord {
  decision: Decision;
  time: number;
  traffic?: Traffic;
}
