export { describeNotKept } from '../project/undo/record.js';
export { listUndoRecords, UNDO_LIMITS, type UndoRecord } from '../state/undo-records.js';
export { undoChanges, withUndoPlan } from '../workspaces/review/undo.js';
