import { join } from 'node:path';
import { attempt } from '../host/files.js';
import { holdFolder } from '../host/held-folder.js';
import { isWithin } from '../host/paths.js';
import { load, store } from '../host/stored.js';
import type { Plan } from '../plan/plan.js';
import { quoted } from '../text/printable.js';
import type { RunRecord } from './records.js';

export interface FollowedProject {
  /** Where the project is now. After a move it updates the run's record, from which a crash is cleaned up. */
  locate: () => string;
  /** Where a path from the start of the run is, as of the last `locate`. */
  translate: (path: string) => string;
  close: () => void;
}

/** The sandbox keeps its hold on a project that the host renames, and so must the checks at exit. */
export function followProject(
  { project, runFolder }: Plan,
  notify: (message: string) => void,
): FollowedProject {
  const held = holdFolder(project);
  let current = project;
  const updateRecord = (to: string): void => {
    const file = join(runFolder, 'run.json');
    const record = load<RunRecord>(file);
    if (!record) return;
    const trustedGit = record.trustedGit.map((folder) => rebase(folder, record.project, to));
    store(file, { ...record, project: to, trustedGit });
  };
  return {
    locate() {
      const now = held.locate();
      if (now !== current) attempt(() => updateRecord(now));
      current = now;
      return now;
    },
    translate: (path) => rebase(path, project, current),
    close() {
      held.close();
      if (current !== project) notify(`the project was moved to ${quoted(current)} during the run.`);
    },
  };
}

const rebase = (path: string, from: string, to: string): string =>
  isWithin(path, from) ? to + path.slice(from.length) : path;
