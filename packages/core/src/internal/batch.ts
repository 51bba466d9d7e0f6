// Apart from the other entries, so that only a batch loads it.
export { digest } from '../host/digest.js';
export { askGit, runGit } from '../host/git.js';
export { findRemoteServer } from '../model/push.js';
export { recoverWorkspaces } from '../launch/workspaces.js';
export type { Refusal, RunResult } from '../model/result.js';
export type { HostRunChange } from '../model/host-run.js';
export { quoteGitValue } from '../project/git-config.js';
export { listRemotes } from '../run/push/remotes.js';
export { readUserSettings, type Setting } from '../run/push/settings.js';
export { REMOTE, Staging } from '../run/push/staging.js';
export { checkSettings } from '../settings/check.js';
export { refuseUserOnly } from '../settings/config-file.js';
export type { Configuration } from '../settings/layers.js';
export { lockFolder } from '../state/lock.js';
export { commitsFolderOf, reviewFolderOf, settingsCopiesOf } from '../state/places.js';
export { projectKey, saveState } from '../state/stored.js';
export { isRecord, type KeyPath } from '../text/data-values.js';
export { closest } from '../text/suggest.js';

export { addToLedger, loadLedger } from '../workspaces/commit/origins.js';
export type { CommitNote } from '../model/commits.js';
