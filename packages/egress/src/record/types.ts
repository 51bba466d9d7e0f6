import type { Decision } from '../rules/decision.js';

/** Bytes from and to the client. */
export interface Traffic {
  sent: number;
  received: number;
}

/** A line of the log. With `traffic`, it records the end of the connection that the decision allowed. */
export interface LogRecord {
  decision: Decision;
  time: number;
  traffic?: Traffic;
}
