export { describeCommits } from '../workspaces/commit/report.js';
export { diffWaitingFile } from '../workspaces/review/diff-waiting.js';
export {
  applyWaitingFiles,
  listWaitingFiles,
  readWaitingVersions,
} from '../workspaces/commit/waiting-files.js';
export { recoverCommits } from '../workspaces/commit/workspace.js';
export { applyChanges, discardChanges, type Applied } from '../workspaces/review/apply.js';
export { BACKUP_DAYS, listBackups, startBackup, type Backup } from '../workspaces/review/backup.js';
export { diffChange } from '../workspaces/review/diff.js';
export { identifyProject, listReviews } from '../workspaces/review/moved-project.js';
export { formatPatch, formatStat, paintColoured, paintPlain } from '../workspaces/review/patch.js';
export { finishPending, readPending, withReviewLock } from '../workspaces/review/pending.js';
export { removeReview, STALE, treeOf, type Change, type Review } from '../workspaces/review/record.js';
export { planRestore, restoreFiles } from '../workspaces/review/restore.js';
export {
  findRemovalsAbove,
  matchChanges,
  omitChanges,
  omitImpliedFolders,
  selectChanges,
  selectWithWaiting,
  withNewFolders,
} from '../workspaces/review/select.js';
export {
  countChanges,
  describeCounts,
  describeHostRun,
  listHostRun,
  summariseReview,
} from '../workspaces/review/summary.js';
