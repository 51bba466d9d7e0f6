import type { Decision } from '../rules/decision.js';

const MAX_REMEMBERED = 10_000;

/**
 * Token buckets for decisions. Allowed and refused, first and repeated each have their own, so a flood
 * of one kind cannot hide another.
 */
export class RateLimit {
  readonly #burst: number;
  readonly #perSecond: number;
  readonly #seen = new Set<string>();
  readonly #buckets = new Map<string, { tokens: number; time: number }>();

  constructor(burst: number, perSecond: number) {
    this.#burst = burst;
    this.#perSecond = perSecond;
  }

  admits({ action, reason, host, port, time }: Decision): boolean {
    const key = `${reason} ${host} ${port}`;
    const kind = `${action === 'allow'} ${this.#seen.has(key)}`;
    if (this.#seen.size >= MAX_REMEMBERED) this.#seen.clear();
    this.#seen.add(key);

    const last = this.#buckets.get(kind) ?? { tokens: this.#burst, time };
    const earned = (Math.max(0, time - last.time) * this.#perSecond) / 1000;
    const tokens = Math.min(this.#burst, last.tokens + earned);
    this.#buckets.set(kind, { tokens: tokens >= 1 ? tokens - 1 : tokens, time });
    return tokens >= 1;
  }
}
