import type { Settings } from '#core/internal/settings.js';

/** The keys that the top of a batch file sets for all tasks, and a task for itself. */
export const SHARED_KEYS = ['preset', 'repo', 'repos', 'check'];

export const NAME = /^(?!.*(\.\.|\.$|\.lock$))[A-Za-z0-9][\w.-]{0,62}$/;

const NOBODY_TO_ASK = 'a task has no terminal';

/** The options of `run` that a batch decides, each with the reason. */
export const FIXED_OPTIONS: Partial<Record<keyof Settings, string>> = {
  project: 'each task has a clone of its own. Use repo',
  git: 'a task always commits, and sbx batch --push pushes its branch',
  review: "a task's branch is there to be reviewed",
  home: "a task's home is deleted when it ends",
  publish: 'tasks would compete for the port',
  ask: NOBODY_TO_ASK,
  noAsk: NOBODY_TO_ASK,
  acp: NOBODY_TO_ASK,
  quiet: NOBODY_TO_ASK,
};
