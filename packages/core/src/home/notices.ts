import { join } from 'node:path';
import { digest } from '../host/digest.js';
import type { Host } from '../model/host.js';
import { loadState, saveState } from '../state/stored.js';
import { attempt } from '../text/errors.js';
import { printable } from '../text/printable.js';

const MAX_REMEMBERED = 500;

/** How the private home differs from the user's own. */
export interface HomeNotices {
  /** Faults that the user should fix, shown at every start. */
  always: string[];
  /** Differences that are meant, shown once for all projects. */
  once: string[];
  /** Those that are shown once for each project. */
  inProject?: { project: string; messages: string[] };
}

export const showHomePath = (path: string): string => `~/${printable(path)}`;

export function showNotices(
  { always, once, inProject }: HomeNotices,
  host: Host,
  notify: (message: string) => void,
): void {
  for (const message of new Set(always)) notify(message);
  const byDigest = new Map([
    ...once.map((message) => [digest(message), message] as const),
    ...(inProject?.messages ?? []).map(
      (message) => [digest(`${inProject?.project}\0${message}`), message] as const,
    ),
  ]);
  if (byDigest.size === 0) return;
  const file = join(host.folders.state, 'home-notices.json');
  // If this record fails, a notice is merely shown again.
  const shown = attempt(() => loadState<{ shown: string[] }>(file))?.shown ?? [];
  const unseen = [...byDigest].filter(([key]) => !shown.includes(key));
  if (unseen.length === 0) return;
  for (const [, message] of unseen) notify(message);
  attempt(() => saveState(file, { shown: [...shown, ...unseen.map(([key]) => key)].slice(-MAX_REMEMBERED) }));
}

export const describeFailedMerge = (path: string, problem: string): string =>
  `the sandbox's own ${showHomePath(path)} is left as it is, without new settings: ${problem}. Fix or delete it in sbx shell.`;
