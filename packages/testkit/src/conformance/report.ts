export interface Check {
  /** What should be true, as a sentence without its subject. */
  title: string;
  /** A `skipped` check could not be made, and does not fail the preset. */
  outcome: 'passed' | 'failed' | 'skipped';
  /** The evidence, and for a failure what to change. It may hold the agent's own output. */
  details: string[];
  /** Missing for checks that need no run. */
  provider?: string;
}

export interface ConformanceReport {
  file: string;
  passed: boolean;
  checks: Check[];
}

/** A check that fails if there is any fault. Otherwise it shows the notes. */
export const verdict = (title: string, faults: string[], notes: string[] = []): Check =>
  faults.length > 0
    ? { title, outcome: 'failed', details: faults }
    : { title, outcome: 'passed', details: notes };
