import type { BudgetOptions } from '@sbx/egress';
import type { Policy } from '../model/policy.js';
import type { RunResult } from '../model/result.js';

export type Spending = Pick<RunResult, 'usage' | 'budgetSpent'>;

/** The proxy's budget, and what it has counted so far. */
export function openBudget(
  { budget }: Policy,
  notify: (message: string) => void,
  onUsage?: BudgetOptions['onUsage'],
): { options: BudgetOptions; spending: Spending } {
  const spending: Spending = { usage: { requests: 0, inputTokens: 0, outputTokens: 0 } };
  let wasUncounted = false;
  const options: BudgetOptions = {
    ...budget,
    onUsage(usage) {
      spending.usage = usage;
      onUsage?.(usage);
    },
    onSpent: (limit) => (spending.budgetSpent = limit),
    onUncounted() {
      if (wasUncounted || budget?.maxTokens === undefined) return;
      wasUncounted = true;
      notify('a reply stated no tokens, so --max-tokens misses it. --max-requests counts every request.');
    },
  };
  return { options, spending };
}
