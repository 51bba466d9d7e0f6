export { mergeSettings } from '../home/json.js';
export { homesFolder, homeStorage } from '../home/storage.js';
export { homeRecordOf, type HomeRecord } from '../home/sync-home.js';
export { askRun, isListening } from '../state/control-socket.js';
export { logFileOf, runFolderOf } from '../state/places.js';
export { loadPublishedPorts } from '../state/published-ports.js';
export { liveRuns, loggedRuns, type RunRecord, type RunSummary } from '../state/run-records.js';
export { loadState } from '../state/stored.js';
export { markReportSeen } from '../state/unseen-reports.js';
