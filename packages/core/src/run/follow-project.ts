import { holdFolder } from '../host/held-folder.js';
import type { Host } from '../model/host.js';
import { isWithin } from '../model/paths.js';
import { saveRunRecord, type RunRecord } from '../state/run-records.js';
import { attempt } from '../text/errors.js';
import { quoted } from '../text/printable.js';

export interface FollowedProject {
  /** If the project has moved, changes the record's paths to where it is now, and saves the record. */
  updateRecord: () => void;
  /** Tells the user of a move. */
  close: () => void;
}

/** The sandbox keeps its hold on a project that the host renames, and so must the checks at exit and after a crash. */
export function followProject(
  record: RunRecord,
  host: Host,
  notify: (message: string) => void,
): FollowedProject {
  const first = record.project;
  const held = holdFolder(first);
  return {
    updateRecord() {
      const [from, to] = [record.project, held.locate()];
      if (to === from) return;
      const move = (path: string): string => (isWithin(path, from) ? to + path.slice(from.length) : path);
      record.project = to;
      record.trustedGit = record.trustedGit.map(move);
      record.granted = record.granted?.map(move);
      // A full disk must not end the run. The checks at exit use the record in memory.
      attempt(() => saveRunRecord(record, host));
    },
    close() {
      held.close();
      if (record.project !== first) {
        notify(`the project was moved to ${quoted(record.project)} during the run.`);
      }
    },
  };
}
