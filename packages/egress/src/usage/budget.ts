import type { BudgetOptions, Usage } from '../options.js';

/** The model traffic of one proxy, and its limits. */
export class Budget {
  readonly options: BudgetOptions;
  /** Replies that have ended, and are still being unpacked to be counted. */
  readonly counting = new Set<Promise<void>>();
  readonly #total: Usage = { requests: 0, inputTokens: 0, outputTokens: 0 };

  constructor(options: BudgetOptions) {
    this.options = options;
  }

  get isLimited(): boolean {
    return this.options.maxRequests !== undefined || this.options.maxTokens !== undefined;
  }

  findSpentLimit(): 'maxRequests' | 'maxTokens' | undefined {
    const { maxRequests = Infinity, maxTokens = Infinity } = this.options;
    const { requests, inputTokens, outputTokens } = this.#total;
    if (requests >= maxRequests) return 'maxRequests';
    return inputTokens + outputTokens >= maxTokens ? 'maxTokens' : undefined;
  }

  /** Adds to the total, and to one connection's share of it. */
  add(share: Usage, { requests = 0, inputTokens = 0, outputTokens = 0 }: Partial<Usage>): void {
    for (const usage of [share, this.#total]) {
      usage.requests += requests;
      usage.inputTokens += inputTokens;
      usage.outputTokens += outputTokens;
    }
    this.options.onUsage?.({ ...this.#total });
  }
}
