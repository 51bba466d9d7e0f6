import type { PendingSummary } from '../../model/result.js';
import { listHeldWork, loadCommits } from '../../state/commit-record.js';
import { abridged, counted, printable } from '../../text/printable.js';
import { heldCommitsOf, type Change, type Review } from './record.js';
import { omitImpliedFolders } from './select.js';

const MAX_LISTED = 20;

export function classifyChange({ was, now }: Change): 'new' | 'changed' | 'deleted' {
  if (!was) return 'new';
  return now ? 'changed' : 'deleted';
}

export const listHostRun = (changes: Change[]): PendingSummary['hostRun'] =>
  omitImpliedFolders(changes).flatMap(({ path, hostRun }) => (hostRun ? [{ path, why: hostRun }] : []));

export function countChanges(changes: Change[]): PendingSummary {
  const summary = { new: 0, changed: 0, deleted: 0, ignored: 0, hostRun: listHostRun(changes), refs: [] };
  for (const change of omitImpliedFolders(changes)) {
    summary[change.ignored ? 'ignored' : classifyChange(change)]++;
  }
  return summary;
}

export function summariseReview(review: Review | undefined): PendingSummary {
  const counts = countChanges(review?.changes ?? []);
  const record = review && loadCommits(heldCommitsOf(review.folder));
  return { ...counts, refs: record ? listHeldWork(record) : [] };
}

/** "2 new, 1 changed, commits on main", or nothing. */
export function describeCounts(summary: PendingSummary): string {
  const refs = summary.refs.map((ref) => printable(ref.replace(/^refs\/(heads\/)?/, '')));
  return [
    ...(['new', 'changed', 'deleted'] as const).map(
      (verb) => summary[verb] > 0 && `${summary[verb]} ${verb}`,
    ),
    summary.ignored > 0 && counted(summary.ignored, 'ignored file'),
    refs.length > 0 && `commits on ${abridged(refs, 5)}`,
  ]
    .filter(Boolean)
    .join(', ');
}

export const describeHostRun = (files: PendingSummary['hostRun']): string[] =>
  files.map(({ path, why }) => `host-run ${printable(path)}: ${printable(why)}`);

/** The message at the end of a run. */
export function describePending(summary: PendingSummary, sbx: string): string {
  const counts = describeCounts(summary);
  if (!counts) return 'nothing changed, so there is nothing to review.';
  const unlisted = summary.hostRun.length - MAX_LISTED;
  return [
    `held for review: ${counts}.`,
    ...describeHostRun(summary.hostRun.slice(0, MAX_LISTED)),
    ...(unlisted > 0 ? [`and ${counted(unlisted, 'more host-run file')}`] : []),
    ...(summary.movedTo ? [`The project is now at ${printable(summary.movedTo)}. Run these there.`] : []),
    `To look: ${sbx} diff. Then: ${sbx} apply, or ${sbx} discard.`,
  ].join('\n');
}
