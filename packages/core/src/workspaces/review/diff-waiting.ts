import { findEntry } from '../../host/tree.js';
import type { WaitingVersion } from '../../model/commits.js';
import { compareTexts, formatGitMode, readDiffText, toDiffText, type FileDiff } from './diff.js';

const WHY = 'it is protected, and git has this version of it';

/** What `sbx apply` would do to a protected file that waits for it. */
export function diffWaitingFile(project: string, { path, mode, content }: WaitingVersion): FileDiff {
  const own = findEntry(project, path);
  const isLink = mode ? mode === '120000' : own?.kind === 'link';
  const changeIfKept = own ? 'changed' : 'new';
  // Git knows only whether a file is executable, and an apply keeps its other permissions.
  const oldMode = own?.kind === 'file' ? `100${own.mode & 0o100 ? 755 : 644}` : formatGitMode(own);
  return {
    path,
    change: mode ? changeIfKept : 'deleted',
    type: isLink ? 'link' : 'file',
    oldMode,
    newMode: mode,
    hostRun: WHY,
    ignored: false,
    conflict: false,
    ...compareTexts(readDiffText(project, path, own), toDiffText(Buffer.from(content))),
  };
}
