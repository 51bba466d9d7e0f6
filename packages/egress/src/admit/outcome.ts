import type { CredentialRemarks, Decision, Reason, RuleEntry } from '../rules/decision.js';
import { printable } from '../rules/printable.js';

const MAX_DROPPED = 8;

/** What a decision is about. */
export type Subject = Pick<Decision, 'protocol' | 'host' | 'port' | 'method' | 'path'>;

/** A verdict of the rules, or what happened in carrying one out. */
export interface Outcome extends CredentialRemarks {
  action: Decision['action'];
  reason: Reason;
  entry?: RuleEntry;
  address?: string;
  detail?: string;
  inspected?: true;
  /** The HTTP status, where the reason alone does not give it. */
  status?: number;
}

/** The subject when a client named no valid host. */
export const UNKNOWN_TARGET: Subject = Object.freeze({ protocol: 'tcp', host: '', port: 0 });

/** Ends the work on a connection or request. Whoever catches it records it and tells the client. */
export class Refusal extends Error {
  readonly outcome: Outcome;

  constructor(outcome: Outcome) {
    super(outcome.reason);
    this.outcome = outcome;
  }
}

export function refusal(reason: Reason, detail: string, status?: number): Refusal {
  return new Refusal({ action: 'deny', reason, detail, status });
}

/** The outcome of a `Refusal`. Any other error is a failure with the given reason. */
export function outcomeOf(error: unknown, reason: Reason): Outcome {
  if (error instanceof Refusal) return error.outcome;
  const { code, message } = error as NodeJS.ErrnoException;
  return {
    action: 'error',
    reason,
    detail: typeof code === 'string' ? code : message,
  };
}

/** A client that leaves early has still caused a lookup or a dial, which the log must show. */
export function abandonedOutcome(verdict: Outcome): Outcome {
  return { ...verdict, detail: 'the client left before the server answered' };
}

export function toDecision(subject: Subject, outcome: Outcome): Decision {
  const { action, reason, entry, address, detail, inspected, dropped = [], placeholderOf } = outcome;
  const { protocol, host, port, method, path } = subject;
  const decision: Decision = {
    time: Date.now(),
    action,
    protocol,
    host,
    port,
    reason,
    rule: entry?.rule ?? null,
  };
  if (entry) decision.source = entry.source;
  if (entry?.reason) decision.note = entry.reason;
  if (address) decision.address = address;
  if (method) decision.method = method;
  if (path) decision.path = printable(path, 512);
  if (detail) decision.detail = printable(detail);
  if (inspected) decision.inspected = true;
  if (dropped.length > 0) {
    decision.dropped = dropped.slice(0, MAX_DROPPED).map((name) => printable(name, 64));
  }
  if (placeholderOf) decision.placeholderOf = placeholderOf;
  return decision;
}
