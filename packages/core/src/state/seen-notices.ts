import { join } from 'node:path';
import { digest } from '../host/digest.js';
import { identifyRepository } from '../host/repository.js';
import type { Host } from '../model/host.js';
import { attempt } from '../text/errors.js';
import { loadState, projectKey, saveState } from './stored.js';

const MAX_REMEMBERED = 500;

export interface SeenNotices {
  has: (message: string) => boolean;
  add: (messages: string[]) => void;
}

/** What the user has had time to read in this repository. If the record fails, a notice is merely shown again. */
export function openSeenNotices(project: string, host: Host): SeenNotices {
  const file = join(host.folders.state, 'seen-notices', `${projectKey(identifyRepository(project))}.json`);
  const stored = attempt(() => loadState<{ seen: unknown }>(file))?.seen;
  const seen = new Set<unknown>(Array.isArray(stored) ? stored : []);
  // The same warning in another work tree, or with another count, is not news.
  const keyOf = (message: string): string => digest(message.replaceAll(project, '').replace(/\b\d+\b/g, '0'));
  return {
    has: (message) => seen.has(keyOf(message)),
    add(messages) {
      for (const message of messages) seen.add(keyOf(message));
      attempt(() => saveState(file, { seen: [...seen].slice(-MAX_REMEMBERED) }));
    },
  };
}

/** Stands in the record for the first-run screen of one agent. */
export const firstRunOf = (preset: string): string => `first-run:${preset}`;
