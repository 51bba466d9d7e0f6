import { join } from 'node:path';
import { attempt, listFolder } from '../host/files.js';
import type { Host } from '../host/host.js';
import { load, store } from '../host/stored.js';
import { digestEntry } from '../project/user-evidence.js';
import { approvalsFileOf, runsFolder } from '../run/places.js';
import type { Approvals } from '../run/settle.js';
import { readContent } from './content.js';
import { encodePath } from '../host/names.js';
import { treeOf, type Change, type Review } from './record.js';
import { findEntry } from '../host/tree.js';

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
      digests[join(review.project, encodePath(path).toString())] = digestEntry(
        entry.kind === 'link',
        content,
      );
    }
  }
  if (Object.keys(digests).length === 0) return;
  for (const file of ids.map((id) => approvalsFileOf(id, host))) {
    attempt(() => store(file, { digests: { ...load<Approvals>(file)?.digests, ...digests } }));
  }
}
