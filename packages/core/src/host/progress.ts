// Much of sbx's work on files is synchronous, where no timer can fire. So the loops that do it look at the clock.

const FIRST_LINE_MS = 2000;
const LONGEST_GAP_MS = 10_000;
const POLL_MS = 250;

interface Step {
  title: string;
  startedAt: number;
  dueAt: number;
  done: number;
  total?: number;
}

let show: ((line: string) => void) | undefined;
let steps: Step[] = [];
let silences = 0;

/** Only a command calls this, so the library shows nothing. */
export function showProgressWith(print: typeof show): void {
  show = print;
}

/** Runs work that may take long, and that never asks the user anything. After two seconds its title is shown. */
export function withProgress<T>(title: string, work: () => T): T {
  if (!show) return work();
  const startedAt = Date.now();
  // A step inside another keeps to that one's clock, so that many short ones are not silent together.
  const step = {
    title,
    startedAt,
    dueAt: startedAt + FIRST_LINE_MS,
    ...steps.at(-1),
    done: 0,
    total: undefined,
  };
  step.title = title;
  steps.push(step);
  let timer: NodeJS.Timeout | undefined;
  const end = (): void => {
    clearInterval(timer);
    steps = steps.filter((other) => other !== step);
  };
  try {
    const result = work();
    if (!(result instanceof Promise)) return result;
    timer = setInterval(pollProgress, POLL_MS).unref();
    return result.finally(end) as T;
  } finally {
    if (!timer) end();
  }
}

/** For the time in which a sandbox has the terminal. */
export function withoutProgress<T>(work: () => Promise<T>): Promise<T> {
  silences++;
  return work().finally(() => silences--);
}

/** For a step that knows how much there is to do. */
export function setProgress(done: number, total: number): void {
  Object.assign(steps.at(-1) ?? {}, { done, total });
  pollProgress();
}

/** Counts files and folders, in a step that knows no total. */
export function countProgress(entries = 1): void {
  const step = steps.at(-1);
  if (step && step.total === undefined) step.done += entries;
  pollProgress();
}

/** Shows a line if one is due. The gaps grow with the wait. */
export function pollProgress(): void {
  const step = steps.at(-1);
  if (!step || silences > 0) return;
  const now = Date.now();
  if (now < step.dueAt) return;
  const { title, startedAt, done, total } = step;
  const gap = Math.min(LONGEST_GAP_MS, Math.max(FIRST_LINE_MS, (now - startedAt) / 2));
  for (const each of steps) each.dueAt = now + gap;
  const counted = done > 0 ? `: ${done} files so far` : '';
  show?.(
    `${title}${total === undefined ? counted : `: ${done} of ${total}`} (${Math.round((now - startedAt) / 1000)} s)`,
  );
}
