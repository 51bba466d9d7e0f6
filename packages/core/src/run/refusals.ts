import { explain, type Decision, type Explanation, type RuleEntry } from '@sbx/egress';
import { isLoopback } from '../model/loopback.js';
import type { Refusal } from '../model/result.js';

const MAX_KEPT = 200;

/** What would lift one refusal. */
export interface Offer {
  setting: 'allow' | 'allowPrivate' | 'hostPort';
  value: string;
}

/** Names that mean the sandbox itself inside, and the host at the proxy. */
export const isThisMachine = (host: string): boolean => isLoopback(host) || host === 'sbx' || host === '::';

export const loopbackAdvice = (port: number): string =>
  `A server inside is at localhost:${port}. For one on the host, use --host-port ${port}.`;

const aboutThisMachine = (decision: Decision): Explanation => ({
  target: explain(decision).target,
  why: loopbackAdvice(decision.port),
});

/** Folds repeats, and leaves out what the preset or the user refused on purpose. */
export class Refusals {
  readonly #byTarget = new Map<string, Refusal>();
  readonly #offers = new Map<string, Offer>();

  /** The latest first. */
  get offers(): Offer[] {
    return [...this.#offers.values()].reverse();
  }

  addOffer(offer: Offer): void {
    const key = `${offer.setting} ${offer.value}`;
    this.#offers.delete(key);
    this.#offers.set(key, offer);
    const [oldest = ''] = this.#offers.keys();
    if (this.#offers.size > MAX_KEPT) this.#offers.delete(oldest);
  }

  /** A name is refused before it is looked up, so only a rule added since can tell that its fix must be the private one. */
  list(allowed: RuleEntry[]): Refusal[] {
    const privateRules = new Set(allowed.filter((entry) => entry.private).map(({ rule }) => rule));
    return [...this.#byTarget.values()].map((refusal) =>
      refusal.fix && privateRules.has(refusal.fix.rule)
        ? { ...refusal, fix: { ...refusal.fix, option: 'allow-private' } }
        : refusal,
    );
  }

  /** Returns the refusal the first time that its target is seen. */
  add(decision: Decision): Refusal | undefined {
    const { action, reason } = decision;
    if (action === 'allow' || reason === 'excluded' || reason === 'denied') return undefined;
    const explanation = isThisMachine(decision.host) ? aboutThisMachine(decision) : explain(decision);
    const { fix } = explanation;
    if (fix) this.addOffer({ setting: fix.option === 'allow' ? 'allow' : 'allowPrivate', value: fix.rule });
    const key = `${reason} ${explanation.fix?.rule ?? explanation.target}`;
    const known = this.#byTarget.get(key);
    if (known) known.count++;
    if (known || this.#byTarget.size >= MAX_KEPT) return undefined;
    const refusal = { ...explanation, action, reason, count: 1 };
    this.#byTarget.set(key, refusal);
    return refusal;
  }
}
