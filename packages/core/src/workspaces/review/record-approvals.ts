import { join } from 'node:path';
import { readContent } from '../../host/content.js';
import { listFolder } from '../../host/files.js';
import { encodePath } from '../../host/names.js';
import { findEntry } from '../../host/tree.js';
import type { Host } from '../../model/host.js';
import { digestApproved } from '../../project/user-evidence.js';
import { approvalsFileOf, runsFolder } from '../../state/places.js';
import type { Approvals } from '../../state/run-records.js';
import { loadState, saveState } from '../../state/stored.js';
import { attempt } from '../../text/errors.js';
import { treeOf, type Change, type Review } from './record.js';

/**
 * Tells the runs that have not settled yet which host-run files the user approved, or they would set them aside.
 * The content comes from the review, because such a run can write the project.
 */
export function recordApprovals(review: Review, changes: Change[], host: Host): void {
  const ids = listFolder(runsFolder(host));
  const digests: Approvals['digests'] = {};
  for (const { path } of ids.length > 0 ? changes.filter(({ hostRun }) => hostRun) : []) {
    const entry = findEntry(treeOf(review), path);
    if (entry?.kind !== 'file' && entry?.kind !== 'link') continue;
    const content = attempt(() => readContent(treeOf(review), path, entry));
    if (content) {
      digests[join(review.project, encodePath(path).toString())] = digestApproved(
        entry.kind === 'link',
        content,
      );
    }
  }
  if (Object.keys(digests).length === 0) return;
  for (const file of ids.map((id) => approvalsFileOf(id, host))) {
    attempt(() => saveState(file, { digests: { ...loadState<Approvals>(file)?.digests, ...digests } }));
  }
}
