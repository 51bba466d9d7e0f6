import { UNKNOWN_TARGET, toDecision } from '../admit/outcome.js';
import type { Limits } from '../limits.js';
import type { EgressOptions } from '../options.js';
import type { Decision } from '../rules/decision.js';
import { DecisionLog } from './log.js';
import { RateLimit } from './rate.js';
import type { Traffic } from './types.js';

/** Passes decisions to the log and to `onDecision`, at a bounded rate. */
export class Recorder {
  readonly #log: DecisionLog | undefined;
  readonly #onDecision: EgressOptions['onDecision'];
  readonly #rate: RateLimit;
  #dropped = 0;
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor({ log, onDecision }: EgressOptions, limits: Limits) {
    this.#log = log && new DecisionLog(log, log.maxBytes ?? limits.logBytes);
    this.#onDecision = onDecision;
    this.#rate = new RateLimit(limits.decisionBurst, limits.decisionsPerSecond);
  }

  /** False if the decision was only counted. */
  decision(decision: Decision): boolean {
    if (this.#closed) return false;
    const admitted = this.#rate.admits(decision);
    if (admitted) this.#publish(decision);
    else if (this.#dropped++ === 0) this.#timer = setTimeout(() => this.#reportDropped(), 1000).unref();
    return admitted;
  }

  closed(decision: Decision, traffic: Traffic): void {
    if (!this.#closed) this.#log?.write({ decision, time: Date.now(), traffic });
  }

  async close(): Promise<void> {
    this.#reportDropped();
    this.#closed = true;
    await this.#log?.close();
  }

  #reportDropped(): void {
    clearTimeout(this.#timer);
    if (this.#dropped === 0) return;
    const detail = `${this.#dropped} decisions came too fast to record`;
    this.#dropped = 0;
    this.#publish(toDecision(UNKNOWN_TARGET, { action: 'error', reason: 'limit', detail }));
  }

  #publish(decision: Decision): void {
    this.#log?.write({ decision, time: decision.time });
    try {
      // A copy, because the log has yet to write the original.
      this.#onDecision?.(Object.assign({}, decision));
    } catch {
      // A listener's fault must not change what happens to the connection.
    }
  }
}
